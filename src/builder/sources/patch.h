/* Applies one of a recipe's `source.patches`. */
#pragma once

#include "base/error.h"

/* `top` is the download's top. Nothing outside it is read or written, whatever links it holds. */
bool patch_apply(Arena *arena, const char *patch_path, const char *top, Error *err);
