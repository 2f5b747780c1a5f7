/* Translates gcc's flags for MSVC. */
#pragma once

#include "base/error.h"

/* Each adds what MSVC takes for gcc's flags, and fails for one that may change a result and has no
 * such spelling. */
bool flags_msvc_for_cl(Arena *arena, TextList flags, TextList *translated, Error *err);
bool flags_msvc_for_link(Arena *arena, TextList flags, TextList *translated, Error *err);
/* For nvcc with MSVC as its host compiler. */
bool flags_msvc_for_nvcc(Arena *arena, TextList flags, TextList *translated, Error *err);
