/* Fetches what a cell pins into a cache folder, once. Builds that share the folder take turns. */
#pragma once

#include "builder/job.h"

/* The cell's compilers, and where it has a torch, an environment with that, which becomes the
 * job's. Compilers are not fetched when QPKG_TOOLCHAINS names their folder. */
bool setup_cell(BuildJob *job, Error *err);
/* NULL when the toolchain is not there. */
const char *setup_program(const BuildJob *job, const Toolchain *toolchain, const char *name);
/* The folder that has the pinned `cmake` and `ninja`. */
bool setup_cmake(const BuildJob *job, const char **folder, Error *err);
