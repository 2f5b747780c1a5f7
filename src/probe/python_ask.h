/* Runs an interpreter to learn what its files do not settle. */
#pragma once

#include "probe/python.h"

bool python_ask(Arena *arena, const char *program, Python *python, Error *err);
/* The folder or file that `import name` would load, or NULL. It does not import it. */
const char *python_ask_for_package(Arena *arena, const char *program, const char *name);
