/* Which of a registry's builds a mirror needs. */
#pragma once

#include "engine/context.h"
#include "mirror/mirror.h"
#include "model/plan.h"

/* All empty for a whole mirror. */
typedef struct {
    TextList host_files, specs;
    const char *lock_path;
    Backend backend;
} Narrowing;

bool narrow_select(Context *context, const Mirror *mirror, const Narrowing *narrowing,
                   MirrorSelection *selection, Error *err);
