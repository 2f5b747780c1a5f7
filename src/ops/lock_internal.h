/* The parts of `qpkg lock`, and what they share. */
#pragma once

#include "engine/lockfile.h"
#include "ops/lock_write.h"

typedef struct {
    Context *context;
    const LockOrder *order;
    Locked old;           /* empty when there is none */
    Generation installed; /* empty when there is no environment */
    Lock *lock;
} Locking;

/* Fills in the lock's requests, sorted. */
bool locking_gather_requests(Locking *locking, Error *err);
/* Lists the registries that the profiles use, and has the builds name them as the lock does. */
bool locking_list_registries(const Locking *locking, Error *err);
