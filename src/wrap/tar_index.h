/* Where the files in an uncompressed tar lie, so that each can be read without the others. */
#pragma once

#include "os/os.h"

typedef struct {
    const char *path;
    uint64_t offset, size;
} TarMember;

typedef LIST(TarMember) TarMembers;

/* The regular files, in the tar's order. Reads their headers alone. */
bool tar_index(Arena *arena, OsFile *file, TarMembers *members, Error *err);
