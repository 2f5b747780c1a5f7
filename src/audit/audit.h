/* Measures what a build's binaries really need, and checks that against its cell. */
#pragma once

#include "model/package.h"

/* Reads every binary among `manifest->files`, which lie under `folder`.
 *
 * On entry `manifest->build.needs` is what the cell and the recipe declare. What is measured is
 * added to it, and `manifest->imports` is filled. A binary that contradicts a declared requirement,
 * or that no user could load, fails the audit with the evidence. `build.borrows` has the recipe's
 * names on entry, and afterwards the paths at which those libraries are needed. */
bool audit_build(Arena *arena, const char *folder, Manifest *manifest, Error *err);
