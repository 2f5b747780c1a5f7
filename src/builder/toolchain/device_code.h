/* Turns a library's device sources into C files that hold their fatbins. */
#pragma once

#include "builder/toolchain/nvcc.h"

/* Writes them in `scratch`, and adds their paths to `sources`. */
bool device_code_embed(const BuildJob *job, const Nvcc *nvcc, const RecipeLibrary *library,
                       const char *scratch, TextList *sources, Error *err);
