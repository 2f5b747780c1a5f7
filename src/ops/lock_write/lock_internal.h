/* The parts of `qpkg lock`, and what they share. */
#pragma once

#include "engine/lockfile.h"
#include "ops/lock_write.h"

typedef struct {
    Context *context;
    const LockOptions *options;
    Lockfile old;         /* empty when there is none */
    Generation installed; /* empty when there is no environment */
    Lock *lock;
} LockWriter;

/* Fills in the lock's requests, sorted. */
bool lock_gather_requests(LockWriter *writer, Error *err);
/* Lists the registries that the profiles use, and has the builds name them as the lock does. */
bool lock_list_registries(const LockWriter *writer, Error *err);
