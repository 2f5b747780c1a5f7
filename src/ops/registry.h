/* Adds and removes the user's registries. */
#pragma once

#include "ops/context.h"

/* With neither a root nor a fingerprint, the user is asked. */
typedef struct {
    const char *name, *location;
    const char *root_file, *fingerprint;
} Introduction;

bool op_registry_add(Context *context, const Introduction *introduction, Source *source,
                     Error *err);
bool op_registry_remove(Context *context, const char *name, Error *err);
