/* A lock, as this user's machine sees it. */
#pragma once

#include "engine/context.h"
#include "format/lock.h"
#include "solve/fit.h"
#include "solve/solve.h"

typedef struct {
    const char *path;
    Lock lock;
    Registries registries; /* for each of the lock's registries, the user's that stands for it */
} Lockfile;

/* Fails with ERROR_NO_FILE when there is none. */
bool lockfile_read(Arena *arena, const char *path, Lockfile *lockfile, Error *err);
/* Finds each registry by its fingerprint among the user's, whatever its name and URL there. One
 * that the user lacks is used at the lock's URL, by this process alone, and a warning names it.
 * From here on, the builds name their registries as the context does. */
bool lockfile_bind_registries(Context *context, Lockfile *lockfile, Error *err);

/* As context_find_libraries, for the builds of every profile. */
void lockfile_find_libraries(Context *context, const Lock *lock);
/* `*build` is the first of the profile's builds that does not fit. */
Mismatch lockfile_mismatch(Arena *arena, const Lock *lock, const LockProfile *profile,
                           const Host *host, const Build **build);
/* The first profile whose builds all fit, or NULL. */
const LockProfile *lockfile_profile_for(Arena *arena, const Lock *lock, const Host *host);
/* The same, or an ERROR_NO_BUILD with a reason against each. */
bool lockfile_need_profile(Arena *arena, const Lockfile *lockfile, const Host *host,
                           const LockProfile **profile, Error *err);
