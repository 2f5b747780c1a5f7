/* Which of a registry's builds a mirror needs. */
#pragma once

#include "model/plan.h"
#include "ops/context.h"
#include "registry/mirror.h"

/* All empty for a whole mirror. */
typedef struct {
    TextList host_files, specs;
    const char *lock_path;
    Backend backend;
} Narrowing;

bool narrow_select(Context *context, const Mirror *mirror, const Narrowing *narrowing,
                   Selection *selection, Error *err);
