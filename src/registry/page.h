/* The page that a browser shows of a registry. Clients never read it. */
#pragma once

#include "format/index.h"

Bytes page_render(Arena *arena, Catalogue catalogue, const char *fingerprint);
