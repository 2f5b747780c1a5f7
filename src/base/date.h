/* Seconds since 1970 as `YYYY-MM-DDTHH:MM:SSZ`, and back. */
#pragma once

#include "base/text.h"

#define SECONDS_PER_DAY ((int64_t)86400)

const char *date_format(Arena *arena, int64_t seconds);
bool date_parse(const char *text, int64_t *seconds);
