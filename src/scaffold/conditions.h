/* Tells, with no preprocessor, which lines of C and C++ their `#if`s may leave in. */
#pragma once

#include "base/named_file.h"

/* A macro that is in none of the lists counts as undefined. */
typedef struct {
    Arena *arena;
    TextList defined, zero; /* by flags; and those of them that are 0 */
    TextList uncertain;     /* the code itself may define them */
} Macros;

/* From the `-D` and `-U` among `flags`, and the code's own `#define`s. */
void macros_learn(Macros *macros, TextList flags, NamedFiles code);
/* The tokens of directives and the identifiers that start with `_`, on lines that may be left in.
 * A condition that does more than ask for macros may hold. */
TextList conditions_live_words(Macros *macros, const char *text);
