/* A package's `.dist-info`, by which pip and `importlib.metadata` know it. */
#pragma once

#include "base/named_file.h"
#include "model/package.h"

/* `NAME-VERSION.dist-info` */
const char *distribution_folder(Arena *arena, const Build *build);
/* Whether a folder of that name is the `.dist-info` of any version of the package. */
bool distribution_is_folder_of(Arena *arena, const char *folder, const char *name);
/* The METADATA of the package's own name that its archive has, as one from a wheel does; or NULL.
 */
const PackageFile *distribution_own_metadata(Arena *arena, const Manifest *manifest);
/* What the build depends on and its torch, as pip takes them. */
TextList distribution_requires_dist(Arena *arena, const Build *build);
/* What it holds in a wheel too. Paths are from that folder. `has_loader` tells whether the loader
 * comes with the package. */
NamedFiles distribution_files(Arena *arena, const Manifest *manifest, bool has_loader);
/* What qpkg, as the installer, adds to that. It adds no RECORD, so pip does not uninstall the
 * package, and names qpkg. */
NamedFiles distribution_installer_files(Arena *arena, const Build *build);
/* Whether a path in a package is one of those files, or a RECORD. An archive's own are dropped. */
bool distribution_is_installer_file(Arena *arena, const char *path);
