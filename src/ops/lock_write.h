/* `qpkg lock`: writes a lock. What it holds stays, as far as requests and profiles allow. */
#pragma once

#include "engine/context.h"
#include "format/lock.h"

typedef struct {
    const char *path;
    TextList specs;      /* none: the lock's requests, and the environment's */
    TextList host_files; /* none: this machine, unless a profile fits it already */
    Backend backend;
    bool upgrades, is_dry_run;
} LockOptions;

bool op_lock(Context *context, const LockOptions *options, Lock *lock, bool *is_changed,
             Error *err);
