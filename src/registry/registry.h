/* A registry as its clients see it: it hands out verified bytes only. */
#pragma once

#include "format/index.h"
#include "format/registry_config.h"
#include "registry/verified_stream.h"
#include "tuf/trust.h"

typedef struct {
    Arena *arena;
    const Events *events;
    RegistryConfig config;
    bool is_from_lock; /* a lock names it, and the user has not added it */
    /* Both are NULL for the built-in registry, which has no fingerprint and is trusted as the
     * program is, and for a user with no home. */
    const char *root_path;     /* the root that trust starts from */
    const char *trust_db_path; /* what has been verified since */

    Fetcher fetcher;
    Trust trust;
    bool is_refreshed;
    bool has_damaged_targets; /* among what is remembered, so a refresh fetches them again */
} Registry;

/* `archives/DIGEST.qpkg` */
const char *registry_archive_path(Arena *arena, const ArchiveHashes *hashes);

/* Brings the metadata up to date, once in a process. The functions below do so themselves. */
bool registry_refresh(Registry *registry, Error *err);

/* `index->name` is NULL when the registry has no such package. */
bool registry_index(Registry *registry, const char *name, Index *index, Error *err);
/* The index as it was last read, with no request. False when none is remembered. */
bool registry_cached_index(Registry *registry, const char *name, Index *index);
bool registry_has(Registry *registry, const char *name, bool *has, Error *err);
/* Any target. `contents->data` is NULL when there is none of that name. */
bool registry_target(Registry *registry, const char *name, Bytes *contents, Error *err);
bool registry_catalogue(Registry *registry, Catalogue *catalogue, Error *err);

/* Looks for damage that a refresh does not mend. Where nothing is remembered, there is none. */
bool registry_check_trust_db(Registry *registry, Error *err);

/* A copy of the build that names this registry. */
const Build *registry_own_build(const Registry *registry, const Build *build);
/* For a build out of one of its indexes. */
ArchiveAddress registry_archive_address(Registry *registry, const Build *build);
