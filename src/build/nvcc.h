#pragma once

#include "build/steps.h"

typedef struct {
    const char *program;
    const char *version; /* `12.9.86` */
    const Toolchain *toolchain;
    CudaCode code;
} Nvcc;

/* For a job in a CUDA cell. */
bool nvcc_find(const BuildJob *job, Nvcc *nvcc, Error *err);
/* All but the kind of output, its path and the source. They hold no path of this machine. */
TextList nvcc_options(Arena *arena, const Nvcc *nvcc, const RecipeLibrary *library);
