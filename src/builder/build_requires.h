/* What `build_requires` does for the kinds that have no Python build of their own. */
#pragma once

#include "builder/job.h"

/* An `include` folder that the sources lack is taken from the packages, as `numpy/_core/include`.
 * CMake gets their Python, their programs and their CMake files. Call it once the job has the
 * cell's environment. */
bool build_requires_apply(BuildJob *job, Error *err);
