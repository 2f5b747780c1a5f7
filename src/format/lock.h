/* `qpkg.lock`: requests, and the exact builds that answer them on each of several machines. */
#pragma once

#include "format/registry_config.h"
#include "model/host.h"
#include "model/plan.h"

#define LOCK_NAME "qpkg.lock"
#define LOCK_SIZE_LIMIT (16 * MIB)

typedef struct {
    const char *name;
    Host host;
    Builds builds; /* each names one of the lock's registries, or the built-in one */
} LockProfile;

typedef struct {
    Wishes requests;
    RegistryConfigs registries;  /* their addresses alone, and not the built-in one */
    const char *builtin_version; /* of the qpkg whose built-in registry it uses, or NULL */
    LIST(LockProfile) profiles;
} Lock;

/* In a lock that passes, each profile meets every request and every dependency. */
bool lock_parse(Arena *arena, Bytes bytes, Lock *lock, Error *err);
Bytes lock_print(Arena *arena, const Lock *lock);
