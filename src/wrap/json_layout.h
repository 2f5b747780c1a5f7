/* What cJSON cannot print. It indents with tabs, and the digests of manifests and recipes rest on
 * two spaces. It escapes more than TUF's canonical form does, and less than a terminal needs. */
#pragma once

#include "base/text.h"

typedef enum { JSON_CANONICAL, JSON_ONE_LINE, JSON_COMPACT, JSON_INDENTED } JsonLayout;

/* `line` is what cJSON_PrintUnformatted gave. Only its spaces and escapes change. */
Bytes json_lay_out(Arena *arena, const char *line, JsonLayout layout);
