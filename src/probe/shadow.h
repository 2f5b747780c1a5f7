/* Finds what Python would take in place of qpkg's modules and metadata. */
#pragma once

#include "model/environment.h"

typedef struct {
    const char *name;         /* of the module or package that it hides */
    const char *file;         /* that Python takes */
    const char *folder;       /* of Python's path, in which it lies */
    const char *distribution; /* by which pip would take it away, or NULL */
    const char *site;         /* where that distribution is installed */
    bool is_on_pythonpath;
    bool is_from_qpkg; /* in another environment */
} Shadow;

typedef LIST(Shadow) Shadows;

/* The first of each module. It does not matter whether the modules were installed before or after
 * the environment was probed. */
Shadows shadows_find(Arena *arena, const Environment *environment, TextList modules);
/* The first `.dist-info` of each package that another installer wrote. */
Shadows shadows_find_metadata(Arena *arena, const Environment *environment, TextList packages);
