/* A registry as its clients see it: looks up targets, and hands out verified bytes only. Each
 * lookup first brings the metadata up to date, by registry/registry_refresh.h. */
#pragma once

#include "format/catalogue.h"
#include "format/registry_config.h"
#include "registry/archive_read.h"
#include "registry/trust_db.h"

/* See registry/registry_index.h. */
typedef struct LoadedIndex LoadedIndex;
typedef LoadedIndex *LoadedIndexRef;

typedef struct {
    ContentsKey key;
    Bytes bytes;
} UnsavedContents;

typedef struct {
    Arena *arena;
    const Events *events;
    RegistryConfig config;
    bool is_from_lock; /* a lock names it, and the user has not added it */
    bool is_public;    /* the release's default one, at any address. It is asked last */
    /* Both are NULL for the built-in registry, which has no fingerprint and is trusted as the
     * program is, and for a user with no home. */
    const char *root_path;     /* the root that trust starts from */
    const char *trust_db_path; /* what has been verified since */

    Fetcher fetcher;
    Trust trust;
    bool is_refreshed;
    const Error *outage;      /* why a refresh could not reach it, so that none tries again */
    bool has_damaged_targets; /* in the trust database, so a refresh fetches them again */
    LIST(LoadedIndexRef) indexes;
    LIST(UnsavedContents) unsaved;
} Registry;

/* Saves what it has read, and closes its connections. */
void registry_close(Registry *registry);

bool registry_has(Registry *registry, const char *name, bool *has, Error *err);
/* Any target. `contents->data` is NULL when there is none of that name. */
bool registry_target(Registry *registry, const char *name, Bytes *contents, Error *err);
bool registry_catalogue(Registry *registry, Catalogue *catalogue, Error *err);

/* Makes the build name this registry. */
void registry_mark_build(const Registry *registry, Build *build);
/* A copy of the build that does. */
const Build *registry_own_build(const Registry *registry, const Build *build);
/* For a build out of one of its indexes. It may fetch the list of the archive's chunks. */
bool registry_archive_address(Registry *registry, const Build *build, ArchiveAddress *address,
                              Error *err);

/* ---- For registry/registry_index.h ---- */

/* `target->sha256` is NULL when the registry has no such target. */
bool registry_find_target(Registry *registry, const char *name, TufFile *target, Error *err);
/* The latest version of it whose contents were saved, with no request. False when there is none. */
bool registry_find_last_read(Registry *registry, const char *name, TufFile *target);
bool registry_fetch_target(Arena *arena, Registry *registry, const TufFile *target, Bytes *contents,
                           Error *err);
/* `contents->data` is NULL when there are none. */
bool registry_saved(Arena *arena, Registry *registry, ContentsKey key, Bytes *contents, Error *err);
/* The database is written whole, so all contents go into it at once, when the registry is closed.
 * They are copied, and the key's texts must last. */
void registry_save_later(Registry *registry, ContentsKey key, Bytes contents);
