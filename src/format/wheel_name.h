/* What the name of a build's wheel says: its version, and as tags what it requires. */
#pragma once

#include "model/package.h"

/* `1.0+qpkg.linux.x86.64.cpu.2`, with the label and any revision. No index of PyPI's kind may have
 * a version with a `+`. A wheel pins or holds what it needs among `builds`, so their digest
 * follows.
 */
const char *wheel_version(Arena *arena, Builds builds, const Build *build);
/* `cp311-cp311-manylinux_2_28_x86_64`. Fails for a platform that wheels have no name for. */
bool wheel_tag(Arena *arena, Requirements needs, const char **tag, Error *err);
/* A phrase for each requirement that neither a tag nor a dependency can express. */
TextList wheel_unchecked_needs(Arena *arena, Requirements needs);
/* `qpkg_NAME.loader`: the folder in which a package's wheel has its copy of the loader. */
const char *wheel_loader_folder(Arena *arena, const char *name);
