/* Finds a Python package in one folder of Python's path. */
#pragma once

#include "base/text.h"

typedef struct {
    const char *path;
    TextList names; /* of what is in it; empty until they are needed */
} ImportFolder;

/* The folder or file of the module, whose name may have dots, or NULL. */
const char *package_find_in(Arena *arena, ImportFolder *folder, const char *name);
