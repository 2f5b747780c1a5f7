/* The `.dist-info` that each package gets in its `python/`, where the environment has a Python.
 * One that the archive brought stays, and names qpkg as its installer.
 * `builds` is a whole generation, and each of them lies in the folder that it is used from. */
#pragma once

#include "store/store.h"

/* Reads no file. */
bool dist_infos_are_present(Arena *arena, const Environment *environment, Builds builds);
/* A phrase for each of its files that is missing or has changed. */
TextList dist_info_check(Arena *arena, const Environment *environment, Builds builds,
                         const Build *build);
/* Those that are missing, and the damaged ones of packages in `store->rechecked`. */
bool dist_infos_install(const Store *store, Builds builds, Error *err);
