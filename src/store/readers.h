/* What qpkg wrote, and fewer users may read than may read the environment's folder. */
#pragma once

#include "store/store.h"

/* Their paths. A folder stands for all that is in it. */
TextList readers_find_shut_out(Arena *arena, const Environment *environment);
bool readers_restore(Arena *arena, const Environment *environment, Error *err);
