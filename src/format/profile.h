/* A host as one flat JSON object, so that builds can be picked for another machine. */
#pragma once

#include "model/host.h"
#include "wrap/json.h"

bool profile_parse(Arena *arena, Bytes bytes, Host *host, Error *err);
Json *profile_json(Arena *arena, const Host *host);

/* `gpus=8.0,8.6`. With nothing after the `=`, the machine has no such thing. */
bool profile_set(Arena *arena, Host *host, const char *assignment, Error *err);
