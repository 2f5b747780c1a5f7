/* Finds the plain strings that Python code gives to a variable or to `setup`. */
#pragma once

#include "base/text.h"

/* Of the first line that is `NAME = "TEXT"`, or NULL. */
const char *python_variable_text(Arena *arena, const char *code, const char *name);
/* Of that argument of the last call of `setup`, if it is a string or such a variable; else NULL. */
const char *python_setup_text(Arena *arena, const char *code, const char *argument);
