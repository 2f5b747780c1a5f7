/* Finds Visual Studio's compiler outside a developer prompt. */
#pragma once

#include "builder/job.h"

/* Unless the job's PATH has `cl`, adds the newest Visual Studio to its variables. */
bool msvc_enter(BuildJob *job, Error *err);
/* One of its programs, once that has been done. */
const char *msvc_program(const BuildJob *job, const char *name);
