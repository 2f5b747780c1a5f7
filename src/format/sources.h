/* `registries.json`: the registries that a user has added, in the order in which they are asked. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *name;
    const char *location;    /* an http(s) URL, or an absolute folder */
    const char *fingerprint; /* of the root that trust starts from */
} Source;

typedef LIST(Source) Sources;

bool sources_parse(Arena *arena, Bytes bytes, Sources *sources, Error *err);
Bytes sources_print(Arena *arena, Sources sources);
