/* Measures what a build's binaries really need, and checks that against its cell. */
#pragma once

#include "base/event.h"
#include "model/package.h"

typedef struct {
    const Events *events;
    TextList on_demand; /* patterns of the binaries that load only where they can */
    bool is_foreign; /* somebody else built it, so there is no cell or recipe to declare anything */
    bool is_wheel;   /* a project's own build linked it, as it did whatever is foreign */
    bool omits_gpu_code; /* it is the CPU's build of several, so a pattern may match nothing */
} AuditOptions;

/* Reads every binary among `manifest->files`, which lie under `folder`.
 *
 * On entry `manifest->build.needs` is what the cell and the recipe declare. What is measured is
 * added to it, and `manifest->imports` is filled. A binary that contradicts a declared requirement,
 * or that no user could load, fails the audit, whose error lists each such fault. `build.borrows`
 * has the recipe's names on entry, and afterwards the paths at which those libraries are needed.
 *
 * A wheel's binaries lose the run paths of their builder, and get new digests in the manifest. */
bool audit_build(Arena *arena, const char *folder, const AuditOptions *options, Manifest *manifest,
                 Error *err);
