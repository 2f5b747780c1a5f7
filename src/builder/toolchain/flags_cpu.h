/* Which processor features a compiler's flags ask for. */
#pragma once

#include "base/error.h"

/* Adds the features that code needs when it is compiled with these flags, which may be gcc's,
 * MSVC's or nvcc's. Fails for a flag whose needs a host's facts cannot express. With NULL for
 * `features`, as for code that asks the processor first, only `-march=native` fails. */
bool flags_cpu_add_features(Arena *arena, TextList flags, TextList *features, Error *err);
/* Of the words of any program's command, those that name a processor or a known instruction set. */
TextList flags_cpu_select(Arena *arena, TextList words);
/* The flags that a compiler's predefined macros, as `-dM` prints them, stand for. */
TextList flags_cpu_from_macros(Arena *arena, const char *macros);
