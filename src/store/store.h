/* An environment's packages. Reading takes no lock; this room is the only writer.
 *
 * A change unpacks into its workspace, moves the folders to `packages/`, and then replaces the
 * view, which is also Python's `.pth` file. That one rename is the commit: all that comes before it
 * is invisible, and all that comes after it is clean-up, which the next change finishes if this one
 * is killed. Mix and C programs cannot read the view, so their folders follow it. Each is swapped
 * in one step where the file system can do that, and is absent for a moment elsewhere. */
#pragma once

#include "format/archive.h"
#include "model/environment.h"
#include "model/plan.h"
#include "store/bytecode.h"
#include "store/package_cache.h"
#include "store/workspace.h"

#define HISTORY_NAME "history.db"
#define APPLICATIONS_FOLDER "beam"
#define LIBRARIES_FOLDER "current"

/* Whether the packages of a former store have been moved since the environment was found. */
bool store_has_moved(const Environment *environment);
/* Generation 0 for an environment that has no view yet. */
bool store_read(Arena *arena, const Environment *environment, Generation *current, Error *err);
const char *store_package_path(Arena *arena, const Environment *environment, const Build *build);
/* Whether the build lies unpacked there, in use or not. */
bool store_has_build(Arena *arena, const Environment *environment, const Build *build);
bool store_read_manifest(Arena *arena, const Environment *environment, const Build *build,
                         Manifest *manifest, Error *err);
/* Whether the folder is named `NAME-DIGEST`, and has the manifest of a package of that name. */
bool store_is_package_folder(Arena *arena, const char *path);
/* NULL when the file lies under `folder` and matches its digest. */
const char *store_file_fault(Arena *arena, const char *folder, const PackageFile *file);
/* A phrase for each file of the build that is missing or does not match its digest. With none,
 * `*manifest` is the build's. */
TextList store_check(Arena *arena, const Environment *environment, const Build *build,
                     Manifest *manifest);

/* Holds the environment's lock for as long as it is open. */
typedef struct {
    Arena *arena;
    const Environment *environment;
    const Events *events;
    OsLock lock;
    Generation current;

    /* During a change: */
    PackageCache *cache; /* may be NULL */
    Workspace workspace;
    bool is_committed;  /* in this attempt or an earlier one */
    bool needs_cleanup; /* the workspace then stays, so that the next command cleans up */
    Bytecode bytecode;  /* of the loader, which Python compiles meanwhile */
    TextList rechecked; /* packages whose derived files are checked, as those of the staged are */
} Store;

/* One for store_change, which is not open yet. It must stay where it is until it is released. */
Store store_make(Arena *arena, const Environment *environment, const Events *events);
void store_release(Store *store);

/* For reading the history. */
bool store_open(Arena *arena, const Environment *environment, const Events *events, Store *store,
                Error *err);
void store_close(Store *store);

/* Opens the store and calls `work`, which must read `current`. What it stages and does not commit
 * is dropped. Where the lock does not exclude other machines, another change can make `work` fail:
 * it is then called again, under a lease that does exclude them. */
typedef bool StoreWork(Store *store, void *state, Error *err);
bool store_change(Store *store, StoreWork *work, void *state, Error *err);
const char *store_path(const Store *store, const char *relative);
/* Until they are restored, what is created is open to all who can use the environment. */
OsPermissions store_share_permissions(const Store *store);
/* Replaces the view or one of the store's own files, in one step. */
bool store_put_file(const Store *store, const char *path, Bytes contents, Error *err);

/* Unpacks and flushes it. At the commit it takes the place of a damaged copy. */
bool store_stage(Store *store, Archive *archive, Error *err);
/* The same from the package cache. Does nothing when `*is_cached` turns out false. */
bool store_stage_cached(Store *store, const Build *build, bool *is_cached, Error *err);
/* Puts what store_stage has unpacked in the package cache. The archive may have been closed. */
void store_cache_staged(const Store *store, const Archive *archive);
/* Removes what a failed store_stage has left. */
bool store_unstage(const Store *store, const Build *build, Error *err);
/* Each build of `goal` must be in the store, or staged. */
bool store_commit(Store *store, const Generation *goal, Error *err);
