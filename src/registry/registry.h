/* A registry as its clients see it: looks up indexes and other targets, and hands out verified
 * bytes only. Each lookup first brings the metadata up to date, by registry/registry_refresh.h. */
#pragma once

#include "format/index.h"
#include "format/registry_config.h"
#include "registry/archive_read.h"
#include "tuf/trust.h"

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
    bool has_damaged_targets; /* in the trust database, so a refresh fetches them again */
} Registry;

/* `index->name` is NULL when the registry has no such package. */
bool registry_index(Registry *registry, const char *name, Index *index, Error *err);
/* The index as it was last read, with no request. False when none was saved. */
bool registry_cached_index(Registry *registry, const char *name, Index *index);
bool registry_has(Registry *registry, const char *name, bool *has, Error *err);
/* Any target. `contents->data` is NULL when there is none of that name. */
bool registry_target(Registry *registry, const char *name, Bytes *contents, Error *err);
bool registry_catalogue(Registry *registry, Catalogue *catalogue, Error *err);

/* A copy of the build that names this registry. */
const Build *registry_own_build(const Registry *registry, const Build *build);
/* For a build out of one of its indexes. */
ArchiveAddress registry_archive_address(Registry *registry, const Build *build);
