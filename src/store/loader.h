/* The Python loader's files in site-packages. An environment with no Python has none. */
#pragma once

#include "store/store.h"

/* Whether it is there and this qpkg's if it is needed, and gone if it is not. */
bool loader_is_current(Arena *arena, const Environment *environment, bool is_needed);
/* Whether Python would start it, whichever qpkg wrote it. True where there is no Python. */
bool loader_is_present(Arena *arena, const Environment *environment);
/* Its folder and its files, as far as they are there. */
TextList loader_paths(Arena *arena, const Environment *environment);
/* Has Python compile the loader in the background, if loader_install will need that. The store need
 * not be open. */
void loader_prepare(Store *store);
/* Writes only what differs, and refuses to replace somebody else's file. */
bool loader_install(Store *store, Error *err);
/* Leaves the files that qpkg did not write. */
bool loader_remove(const Store *store, Error *err);
