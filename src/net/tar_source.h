/* A registry in one `.tar`, read where it lies. */
#pragma once

#include "wrap/tar_index.h"

typedef struct {
    OsFile file;            /* for the caller to close */
    TarMembers members;     /* sorted, by their paths within the registry */
    const char *other_file; /* one that lies outside it or cannot be read, or NULL */
} TarSource;

/* The registry may lie in a folder of the tar, as when a user packed it with `tar`. */
bool tar_source_open(Arena *arena, const char *path, TarSource *tar, Error *err);
