/* `qpkg repo retire`: takes old versions out of use, and deletes their archives.
 *
 * Their shards stay, marked as retired. So a version is never published a second time, a client
 * can say what became of a locked build, and a mirror knows which archives to prune. */
#pragma once

#include "publish/repository.h"

typedef struct {
    Shards versions; /* the newest first; with those that an earlier run retired */
    uint64_t size;   /* of their files that are still there */
} Retirement;

/* Finds the versions in that range. It fails if the package's current one is among them, or if a
 * build in the registry could then not be installed. */
bool retire_find(Repository *repository, const Spec *spec, Retirement *retirement, Error *err);
/* Marks them, commits, and only then deletes their files. */
bool retire_apply(Repository *repository, const Spec *spec, const Retirement *retirement,
                  Error *err);
