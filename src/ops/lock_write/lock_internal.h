/* The parts of `qpkg lock`, and what they share. */
#pragma once

#include "engine/lockfile.h"
#include "ops/lock_write.h"

typedef struct {
    Context *context;
    const LockOptions *options;
    Lockfile old;         /* empty when there is none */
    Generation installed; /* empty when there is no environment */
    Lock *lock;           /* the new one */
} LockUpdate;

/* Fills in the lock's profiles, and picks their builds for its requests. */
bool profiles_lock(LockUpdate *update, Error *err);
/* Lists the registries that the profiles use, and has the builds name them as the lock does. */
bool registries_lock(const LockUpdate *update, Error *err);
