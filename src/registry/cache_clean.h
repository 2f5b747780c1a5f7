/* Empties the cache of what qpkg wrote there. The folder may hold other people's files too, or be a
 * link to one that does, so each file goes by its name. */
#pragma once

#include "os/tally.h"

/* The cache's folder for the venvs of builder/python_packages.c, and the lock in such a folder. */
#define CACHE_VENVS_NAME "venvs"
#define CACHE_LOCK_NAME ".qpkg-lock"

typedef struct {
    Tally tally; /* of what is removed; the caller starts it */
    bool has_kept_toolchains;
} CacheCleaning;

/* `cache` may be NULL. Toolchains are also the Pythons, torches and installers of `build --cell`.
 */
bool cache_clean(Arena *arena, const char *cache, bool removes_toolchains, const Events *events,
                 CacheCleaning *cleaning, Error *err);

/* The file that lies beside a toolchain's folder for as long as that is being made or removed. */
const char *cache_unfinished_mark(Arena *arena, const char *folder);
