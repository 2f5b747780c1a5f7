/* Builds a recipe into a package's folder: copies the sources, sets up the toolchain, compiles,
 * audits and tests. pack.h makes an archive of the result. */
#pragma once

#include "builder/job.h"

typedef struct {
    Manifest manifest;
    const char *folder; /* the package, in the job's `work` */
    Bytes sources;      /* a tar of the recipe and its sources; empty when they are not kept */
    bool is_tested;
} BuildResult;

bool build_run(BuildJob job, BuildResult *result, Error *err);
