/* What qpkg wrote, and fewer users may read than may read the environment's folder. */
#pragma once

#include "store/store.h"

/* Their paths. A folder stands for all that is in it. */
TextList hidden_find(Arena *arena, const Environment *environment);
bool hidden_mend(Arena *arena, const Environment *environment, Error *err);
