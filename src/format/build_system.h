/* The `[build-system]` of a `pyproject.toml`. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *backend; /* `MODULE` or `MODULE:OBJECT` */
    TextList backend_path, requirements;
} BuildSystem;

/* What the text leaves out is as for a plain `setup.py`. Lines end in a line feed alone. */
bool build_system_parse(Arena *arena, const char *text, BuildSystem *system, Error *err);
