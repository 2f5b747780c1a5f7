/* Wishes, and the builds that were resolved for them, as a view and a lock both hold them. */
#pragma once

#include "format/reader.h"
#include "model/plan.h"

Wishes resolved_read_wishes(Reader *reader, const Json *object, const char *key);
Json *resolved_wishes_json(Arena *arena, Wishes wishes);

/* `builds`. Of its archive, each knows the digest alone. */
Builds resolved_read_builds(Reader *reader, const Json *object);
Json *resolved_builds_json(Arena *arena, Builds builds);
