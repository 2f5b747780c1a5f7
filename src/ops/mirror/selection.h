/* Which of a registry's builds a mirror needs. */
#pragma once

#include "engine/context.h"
#include "mirror/mirror.h"

/* All empty for a whole mirror. */
typedef struct {
    TextList host_files, specs;
    const char *lock_path;
    Backend backend;
} MirrorFilter;

bool selection_make(Context *context, const Mirror *mirror, const MirrorFilter *filter,
                    MirrorSelection *selection, Error *err);
