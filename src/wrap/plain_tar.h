/* A tar of sources, whole and in memory. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *path;
    Bytes contents;
} PlainFile;

typedef LIST(PlainFile) PlainFiles;

bool plain_tar_print(Arena *arena, PlainFiles files, Bytes *tar, Error *err);
/* Refuses all but regular files, and more contents than the tar has bytes. */
bool plain_tar_parse(Arena *arena, Bytes tar, PlainFiles *files, Error *err);
