/* Facts as people and other tools write them. Each function takes any case, and gives qpkg's own
 * spelling, or NULL for a value that no machine has. */
#pragma once

#include "base/text.h"

typedef const char *Normaliser(Arena *arena, const char *text);

Normaliser normalise_os, normalise_arch, normalise_cpu_feature, normalise_flag;
/* `cp312` from `3.12` or `cpython-312`, and `3.12` from the same. */
Normaliser normalise_python_abi, normalise_python_version;
Normaliser normalise_torch;
Normaliser normalise_nif, normalise_glibc, normalise_musl, normalise_macos, normalise_glibcxx,
    normalise_msvc_runtime;
/* `12.1` from `cu121`. */
Normaliser normalise_cuda;
/* The same, and from a driver's own number, as `535.104.05`, the CUDA that it brings. */
Normaliser normalise_cuda_driver;
/* `8.6` from `sm_86`. */
Normaliser normalise_gpu;

/* All that `os_cpu_features` can report on any processor. */
TextList cpu_features_known(Arena *arena);
/* Whether the text is a name of AMD's platform or of one of its GPUs. */
bool spelling_is_rocm(Arena *arena, const char *text);

#define ROCM_NOT_SERVED "qpkg does not serve ROCm: it has builds for the CPU and for NVIDIA's CUDA"
