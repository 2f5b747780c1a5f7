/* A package's `.dist-info`, by which pip and `importlib.metadata` know it. */
#pragma once

#include "base/named_file.h"
#include "model/package.h"

/* `NAME-VERSION.dist-info` */
const char *distribution_folder(Arena *arena, const Build *build);
/* What it holds in a wheel too. Paths are from that folder. `has_loader` tells whether the loader
 * comes with the package. */
NamedFiles distribution_files(Arena *arena, const Manifest *manifest, bool has_loader);
/* What it holds in a store. There is no RECORD, so pip does not uninstall it, and names qpkg. */
NamedFiles distribution_installed_files(Arena *arena, const Manifest *manifest);
