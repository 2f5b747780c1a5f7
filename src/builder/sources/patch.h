/* Changes an unpacked download. `top` is the download's top. Nothing outside it is read or written,
 * whatever links it holds. */
#pragma once

#include "base/error.h"

/* One of a recipe's `source.patches`. */
bool patch_apply(Arena *arena, const char *patch_path, const char *top, Error *err);
/* Copies a file to `path`, which is relative to the top and has no `..`. */
bool patch_add_file(Arena *arena, const char *from, const char *top, const char *path, Error *err);
