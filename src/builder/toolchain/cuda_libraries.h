/* Lets `-lcublas` and `-lcuda` link without a full toolkit. NVIDIA's wheels have each library only
 * under its versioned name, and nothing for the driver. */
#pragma once

#include "builder/toolchain/cc.h"

/* Makes a folder with a `libNAME.so` for the first of each of NVIDIA's libraries in `folders`, and
 * a stub of the driver with the functions of the first `cuda.h` in `include`. As in a toolkit, that
 * stub is also in `stubs`. */
bool cuda_libraries_make(const BuildJob *job, const Cc *cc, TextList folders, TextList include,
                         const char **folder, Error *err);
