/* Runs a recipe's `test`. */
#pragma once

#include "builder/build.h"

/* On a copy of the package, so that a test cannot change what is packed. */
bool recipe_test_run(const BuildJob *job, BuildResult *result, Error *err);
