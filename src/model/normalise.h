/* Facts as people and other tools write them. Each function takes any case, and gives qpkg's own
 * spelling, or NULL for a value that no machine has. */
#pragma once

#include "base/text.h"

typedef const char *Speller(Arena *arena, const char *text);

Speller spell_os, spell_arch, spell_cpu_feature, spell_flag;
/* `cp312` from `3.12` or `cpython-312`, and `3.12` from the same. */
Speller spell_python_abi, spell_python_version;
Speller spell_torch;
Speller spell_nif, spell_glibc, spell_musl, spell_macos, spell_glibcxx, spell_msvc_runtime;
/* `12.1` from `cu121`. */
Speller spell_cuda;
/* The same, and from a driver's own number, as `535.104.05`, the CUDA that it brings. */
Speller spell_cuda_driver;
/* `8.6` from `sm_86`. */
Speller spell_gpu;

/* All that `os_cpu_features` can report on any processor. */
TextList cpu_features_known(Arena *arena);
/* Whether the text is a name of AMD's platform or of one of its GPUs. */
bool spelling_is_rocm(Arena *arena, const char *text);

#define ROCM_NOT_SERVED "qpkg does not serve ROCm: it has builds for the CPU and for NVIDIA's CUDA"
