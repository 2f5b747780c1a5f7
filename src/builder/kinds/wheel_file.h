/* A wheel that somebody else built, in the place of a recipe. */
#pragma once

#include "builder/job.h"

/* Gives the job a recipe that says what the wheel says, and puts its files in the package at
 * `folder`. The job's `recipe.wheel.file` names the wheel. */
bool wheel_file_take(BuildJob *job, const char *folder, Error *err);
