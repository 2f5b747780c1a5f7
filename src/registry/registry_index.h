/* A package's builds, as a client reads them. Each index and shard is fetched and parsed once in a
 * command, and is saved in the trust database, with a row for each version.
 *
 * A large index that still lists its builds is split here as a publisher would split it, so that
 * later commands read only the rows that they need. */
#pragma once

#include "registry/registry.h"

/* `index->name` is NULL when the registry has no such package. */
bool registry_index(Registry *registry, const char *name, Index *index, Error *err);

/* What a registry lists under a build's digest. */
typedef struct {
    const Build *entry; /* NULL when there is none */
    bool is_retired;    /* its version is */
    bool is_unread;     /* of the cached alone: its version has a shard that was never saved */
} Listing;

bool registry_listing(Registry *registry, const Build *build, Listing *listing, Error *err);
/* As it was last read, with no request. */
Listing registry_cached_listing(Registry *registry, const Build *build);
