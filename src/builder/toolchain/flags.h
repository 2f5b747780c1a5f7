/* What a compiler's flags mean: which processor they need, and how MSVC spells them. */
#pragma once

#include "base/error.h"

#define HOST_FLAG "-Xcompiler="

/* False for a word that is no flag, and for warnings, paths and their like. */
bool flag_may_change_results(Arena *arena, const char *word);
/* The words of a command line or a CMake list, well enough to see which options it has. */
TextList flags_split(Arena *arena, const char *text);
/* nvcc's flags, with each one for the host compiler as a word of its own after HOST_FLAG. */
TextList flags_unpack_nvcc(Arena *arena, TextList flags);
/* The same, without HOST_FLAG. */
TextList flags_flattened(Arena *arena, TextList flags);

/* ---- flags_cpu.c ---- */

/* Adds the features that code needs when it is compiled with these flags, which may be gcc's,
 * MSVC's or nvcc's. Fails for a flag whose needs a host's facts cannot express. With NULL for
 * `features`, as for code that asks the processor first, only `-march=native` fails. */
bool flags_add_cpu_features(Arena *arena, TextList flags, TextList *features, Error *err);
/* Of the words of any program's command, those that name a processor or a known instruction set. */
TextList flags_choosing_cpu(Arena *arena, TextList words);
/* The flags that a compiler's predefined macros, as `-dM` prints them, stand for. */
TextList flags_from_macros(Arena *arena, const char *macros);

/* ---- flags_msvc.c ---- */

/* Each adds what MSVC takes for gcc's flags, and fails for one that may change a result and has no
 * such spelling. */
bool flags_for_cl(Arena *arena, TextList flags, TextList *translated, Error *err);
bool flags_for_link(Arena *arena, TextList flags, TextList *translated, Error *err);
/* For nvcc with MSVC as its host compiler. */
bool flags_for_nvcc_with_cl(Arena *arena, TextList flags, TextList *translated, Error *err);
