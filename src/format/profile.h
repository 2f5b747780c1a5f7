/* A host as one flat JSON object, so that builds can be resolved for another machine. */
#pragma once

#include "base/event.h"
#include "model/host.h"
#include "wrap/json.h"

/* As a lock holds it. Each value stays as it is, also one that this qpkg does not know. */
bool profile_parse(Arena *arena, Bytes bytes, Host *host, Error *err);
/* Makes that fit to resolve builds for: it gets qpkg's spellings, and the facts that they imply. */
bool profile_correct(Arena *arena, Host *host, Error *err);
/* From a file that a person may have written. A value that no machine has is an error. */
bool profile_parse_saved(Arena *arena, Bytes bytes, Host *host, Error *err);
Json *profile_json(Arena *arena, const Host *host);

/* Each setting is as `gpus=8.0,8.6`. With nothing after the `=`, the machine has no such thing.
 * Facts that go with those follow them. */
bool profile_set(Arena *arena, Host *host, TextList settings, const Events *events, Error *err);
