/* The cells of the matrix that is embedded in qpkg. */
#pragma once

#include "build/build.h"

bool cell_find(Arena *arena, const char *id, const Cell **cell, Error *err);
/* Whether the job's recipe can be built for its cell, or for none. */
bool cell_check(const BuildJob *job, Error *err);
/* What the job's GPU code will be, or NULL when it will have none. */
const CudaCode *cell_gpu_code(const BuildJob *job);
/* A program of a toolchain that ci/toolchains has fetched, or NULL. */
const char *cell_pinned_program(Arena *arena, const char *toolchain, const char *name);
