/* Finds other copies of qpkg's modules that Python would import in their place. */
#pragma once

#include "model/environment.h"

typedef struct {
    const char *module;
    const char *file;         /* that Python imports */
    const char *folder;       /* of Python's path, in which it lies */
    const char *distribution; /* by which pip would take it away, or NULL */
    bool is_on_pythonpath;
    bool is_from_qpkg; /* in another environment */
} Shadow;

typedef LIST(Shadow) Shadows;

/* The first of each module. It does not matter whether the modules were installed before or after
 * the environment was probed. */
Shadows shadows_find(Arena *arena, const Environment *environment, TextList modules);
