/* Finds the headers that sources include, with no preprocessor: so the same ones in every cell. */
#pragma once

#include "base/error.h"

/* `path` without `.` and `..`. NULL when it is absolute, or leads out of where it starts. */
const char *path_inside(Arena *arena, const char *path);

/* Adds to `paths` all that they include, from beside them or from `folders`, under any `#if`.
 * All are relative to `root`, and one that lies outside it is an error. */
bool headers_add(Arena *arena, const char *root, TextList folders, TextList *paths, Error *err);
bool fail_outside_sources(const char *path, Error *err);
