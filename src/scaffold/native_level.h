/* Which level of x86-64 the code of a call with `-march=native` needs. */
#pragma once

#include "base/named_file.h"

typedef struct {
    const char *name;     /* `x86-64-v3`, or NULL when any processor will do */
    const char *evidence; /* the define or the intrinsic that needs it */
} NativeLevel;

/* From the defines among `flags`, and the intrinsics that those leave in the code. No compiler is
 * asked, so a level that is too low fails the build, and never gives wrong code. */
NativeLevel native_level_find(Arena *arena, TextList flags, NamedFiles code);
