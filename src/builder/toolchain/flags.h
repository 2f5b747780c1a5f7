/* Splits a compiler's command line into single flags. */
#pragma once

#include "base/error.h"

#define HOST_FLAG "-Xcompiler="

/* False for a word that is no flag, and for warnings, paths and their like. */
bool flags_may_change_results(Arena *arena, const char *word);
/* The words of a command line or a CMake list, well enough to see which options it has. */
TextList flags_split(Arena *arena, const char *text);
/* nvcc's flags, with each one for the host compiler as a word of its own after HOST_FLAG. */
TextList flags_unpack_nvcc(Arena *arena, TextList flags);
/* The same without HOST_FLAG, and then the flags within each `-Wp,`, which gcc reads last. */
TextList flags_flattened(Arena *arena, TextList flags);
