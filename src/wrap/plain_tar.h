/* A tar of sources, whole and in memory. */
#pragma once

#include "base/error.h"
#include "base/named_file.h"

bool plain_tar_print(Arena *arena, NamedFiles files, Bytes *tar, Error *err);
/* The same, with the run bit for the sorted paths in `executables`. */
bool plain_tar_print_modes(Arena *arena, NamedFiles files, TextList executables, Bytes *tar,
                           Error *err);
/* Refuses all but regular files, and more contents than the tar has bytes. */
bool plain_tar_parse(Arena *arena, Bytes tar, NamedFiles *files, Error *err);
/* The same, and it lists the paths that have the run bit. */
bool plain_tar_parse_modes(Arena *arena, Bytes tar, NamedFiles *files, TextList *executables,
                           Error *err);
