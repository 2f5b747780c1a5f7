/* Files that the build puts into the program, with cmake/embed.cmake. */
#pragma once

#include "base/text.h"

typedef struct {
    const char *path;
    Bytes contents; /* followed by a NUL */
} EmbeddedFile;

typedef struct {
    const EmbeddedFile *items;
    size_t count;
} EmbeddedFiles;
