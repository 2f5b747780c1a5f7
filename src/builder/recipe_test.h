/* Runs a recipe's `test`, with the package installed over the job's environment and the recipe's
 * `test_requires`. */
#pragma once

#include "builder/build.h"

/* On a machine with no GPU, it also imports a CUDA build's modules. */
bool recipe_test_run(const BuildJob *job, BuildResult *result, Error *err);
