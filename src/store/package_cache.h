/* The package cache: the one unpacked copy that a user has of each package from a registry.
 * Environments get clones of its files, hard links or copies, and never need it afterwards.
 *
 *   DIGEST/files/    the archive's manifest and files
 *   DIGEST/stamps    see store/stamps.h
 *   DIGEST.part      as much of the archive as has been fetched
 *   DIGEST.lock      held while an install works on that package
 *   DIGEST.NUMBER    something on its way in or out
 *
 * A package enters only after its whole archive has matched DIGEST, so it is the same whichever
 * registry served it. It appears by one rename, and whoever takes from it checks what arrives. So
 * the lock only saves downloads, and anything here may be removed at any time. A cache that cannot
 * be used or written is no failure. */
#pragma once

#include "format/archive.h"
#include "probe/home.h"
#include "store/package_files.h"

#define PARTIAL_SUFFIX ".part"
#define LOCK_SUFFIX ".lock"

/* What a new name did to a file's stamp. */
typedef struct {
    OsStamp before, after;
} StampChange;

typedef struct {
    Arena *arena;
    const Home *home;
    const Events *events;
    const char *folder; /* NULL where there is none, or other users could have written to it */
    LIST(StampChange) changes;
} PackageCache;

/* Writes nothing. */
PackageCache package_cache_find(Arena *arena, const Home *home, const Events *events);
/* Makes the folder if need be. */
void package_cache_prepare(PackageCache *cache);
/* `DIGEST` and the suffix, in its folder. */
const char *package_cache_path(const PackageCache *cache, const char *digest, const char *suffix);

typedef struct {
    OsLock lock;
    bool is_held;
} PackageLock;

/* Waits for another install of that package. Goes on without the lock where it cannot be had. */
void package_cache_lock(const PackageCache *cache, const char *digest, PackageLock *lock);
void package_cache_unlock(PackageLock *lock);

/* How much of a cached package is checked before it is used. */
typedef enum {
    CHECK_MANIFEST,
    CHECK_CHANGED_FILES,
    CHECK_ALL_FILES, /* also finds damage that the file system did not notice */
} CacheCheck;

/* False when the build is not there, or has changed. One that has changed is removed. */
bool package_cache_open(const PackageCache *cache, const Build *build, CacheCheck check,
                        PackageFolder *cached);
/* Makes `folder` of an opened package. If that has changed meanwhile, `*is_taken` is false and
 * there is no such folder. */
bool package_cache_take(const PackageCache *cache, PackageFolder *cached, const char *folder,
                        bool *is_taken, Error *err);
/* Of an archive that has matched its whole digest, and has just been unpacked there. */
void package_cache_add(const PackageCache *cache, const Archive *archive, const char *unpacked);
void package_cache_remove(const PackageCache *cache, const char *digest);

/* As os_share_file, for a file of an environment that the cache may share. The cache may be NULL.
 */
bool package_cache_share_file(PackageCache *cache, const char *from, const char *to);
/* Records what that has done to the stamps of these builds, so that the next install need not read
 * their files. */
void package_cache_restamp(PackageCache *cache, Builds builds);
