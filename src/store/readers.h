/* Everyone who may read an environment's folder should be able to read what qpkg wrote there. */
#pragma once

#include "store/store.h"

/* The paths that fewer users may read. A folder stands for all that is in it. */
TextList readers_find_restricted(Arena *arena, const Environment *environment);
bool readers_restore(Arena *arena, const Environment *environment, Error *err);
