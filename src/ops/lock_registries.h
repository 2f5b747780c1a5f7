/* How a lock names its registries, so that it reads the same whichever mirror was asked. */
#pragma once

#include "ops/locked.h"

/* Lists those that the builds come from, and has the builds name them so. One that the `old` lock
 * had keeps its name and URLs. */
void lock_registries_list(Context *context, const Locked *old, Lock *lock);
