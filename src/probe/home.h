/* Where this user keeps what is qpkg's own. */
#pragma once

#include "base/text.h"

/* Each is NULL for a user with no home. */
typedef struct {
    const char *configuration, *state, *cache;
    const char *system; /* what an administrator has configured for every user; never NULL */
} Home;

Home home_find(Arena *arena);
