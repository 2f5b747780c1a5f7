/* Gives back the room in the package cache that no environment needs. */
#pragma once

#include "os/tally.h"
#include "store/package_cache.h"

/* After a change, which has removed the `dropped` folders from an environment's `packages/`.
 * Their packages go at once if no other environment has them. A package whose environments were
 * deleted goes 30 days after a sweep has noticed that, and a partial download after a week. */
void cache_sweep(const PackageCache *cache, TextList dropped);

/* The paths of all that killed or failed installs have left. Running ones' files are not among
 * them. */
TextList cache_leftovers(const PackageCache *cache);

/* Removes everything, and counts the packages among it. It waits for running installs. */
bool cache_empty(const PackageCache *cache, Tally *tally, size_t *package_count, Error *err);
