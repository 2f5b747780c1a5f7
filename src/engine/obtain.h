/* Gets the archive of a build that was chosen: from the file that it came as, the cache, or its
 * registry. */
#pragma once

#include "engine/resolver.h"
#include "store/store.h"

/* With an empty `consumer`, no more than the manifest is read. */
bool obtain_archive(const Resolver *resolver, const Build *build, ArchiveConsumer consumer,
                    Manifest *manifest, Error *err);
/* Stages it for a change. What comes from a registry also enters the package cache. */
bool obtain_staged(const Resolver *resolver, const Build *build, Store *store, Error *err);
