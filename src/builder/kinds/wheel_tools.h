/* The compilers that a project's own build finds. Each is a filter in front of the job's own, which
 * notes its flags, keeps this machine's paths out and gives nvcc the build's GPUs. A filter is a
 * shell script, so on Windows there is none. */
#pragma once

#include "builder/job.h"

typedef struct {
    TextList variables;       /* that lead a project to them; PATH is not among these */
    TextList program_folders; /* that go first on PATH */
} WheelTools;

/* Sets the manifest's `toolchain`. */
bool wheel_tools_make(const BuildJob *job, WheelTools *tools, Manifest *manifest, Error *err);
/* Requires what the filters have seen, and what the commands in `printed` show: a project may name
 * a compiler by its path. */
bool wheel_tools_require_cpu(const BuildJob *job, const char *printed, Manifest *manifest,
                             Error *err);
