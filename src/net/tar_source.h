/* A registry in one `.tar`, read where it lies. */
#pragma once

#include "wrap/tar_index.h"

typedef struct {
    OsFile file;
    TarMembers members;     /* sorted, by their paths within the registry */
    const char *other_file; /* one that lies outside it or cannot be read, or NULL */
} Bundle;

/* The registry may lie in a folder of the tar, as when a user packed it with `tar`. */
bool bundle_open(Arena *arena, const char *path, Bundle *bundle, Error *err);
void bundle_close(Bundle *bundle);
const TarMember *bundle_find(const Bundle *bundle, const char *path);
