/* The store that qpkg 0.1 kept under a Python's prefix. It is read where it lies until a change
 * moves it into site-packages. Its package folders then stay for as long as the new store keeps
 * theirs, since programs may be running on them or linked with them. */
#pragma once

#include "store/store.h"

/* The environment itself, or one with a `successor` if its packages have not been moved yet. */
const Environment *former_store_find(Arena *arena, const Environment *environment);
/* Whether it is still to be moved, marked as moved, or rid of what a killed change left. */
bool former_store_is_live(Arena *arena, const Environment *environment);
/* From then on qpkg 0.1 refuses to use it. For when the loader no longer reads it. */
bool former_store_mark(const Store *store, Error *err);
