/* Finds the nvcc that a job needs, and gives its options. */
#pragma once

#include "builder/job.h"

typedef struct {
    const char *program; /* NULL in a job without CUDA */
    const char *version; /* `12.9.86` */
    TextList flags;
    CudaCode code;
} Nvcc;

/* The cell's, or else the user's, for the GPUs of TORCH_CUDA_ARCH_LIST or of this machine. */
bool nvcc_find(const BuildJob *job, Nvcc *nvcc, Error *err);
/* Adds the GPUs of TORCH_CUDA_ARCH_LIST, or else this machine's, which may be none. */
bool nvcc_own_gpus(const BuildJob *job, CudaCode *code, Error *err);
/* The toolkit's folder, which has `include`. */
bool nvcc_ask_top(const BuildJob *job, const Nvcc *nvcc, TextList host_compiler, const char **top,
                  Error *err);
/* The name of a toolchain, with that of any nvcc after it. */
const char *nvcc_add_name(Arena *arena, const Nvcc *nvcc, const char *name);

/* Without those that say how many threads nvcc has. */
TextList nvcc_flags_without_threads(Arena *arena, TextList flags);
/* For a library's fatbin: all but the kind of output, its path and the source. They hold no path
 * of this machine. */
TextList nvcc_options(Arena *arena, const Nvcc *nvcc, const RecipeLibrary *library);
/* For code with its host part. nvcc names a file's private symbols by its absolute path and by
 * chance, so `name` stands in for both. */
TextList nvcc_object_options(Arena *arena, const Nvcc *nvcc, const char *name);
