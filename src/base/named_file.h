/* A file in memory: one in a tar, one to be written, or one that cmake/embed.cmake has put into the
 * program. */
#pragma once

#include "base/text.h"

typedef struct {
    const char *path;
    Bytes contents; /* an embedded file's are followed by a NUL */
} NamedFile;

typedef LIST(NamedFile) NamedFiles;
