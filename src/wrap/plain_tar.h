/* A tar of sources, whole and in memory. */
#pragma once

#include "base/error.h"
#include "base/named_file.h"

bool plain_tar_print(Arena *arena, NamedFiles files, Bytes *tar, Error *err);
/* Refuses all but regular files, and more contents than the tar has bytes. */
bool plain_tar_parse(Arena *arena, Bytes tar, NamedFiles *files, Error *err);
