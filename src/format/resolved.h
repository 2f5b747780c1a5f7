/* Wishes, and the builds that were picked for them, as a view and a lock both hold them. */
#pragma once

#include "format/reader.h"
#include "model/plan.h"

Wishes read_wishes(Reader *reader, const Json *object, const char *key);
Json *wishes_json(Arena *arena, Wishes wishes);

/* `builds`. Of its archive, each knows the digest alone. */
Builds read_resolved_builds(Reader *reader, const Json *object);
Json *resolved_builds_json(Arena *arena, Builds builds);
