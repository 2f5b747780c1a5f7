/* Changes who may sign for a registry, and who may build for it. */
#pragma once

#include "publish/repository.h"

/* No keys, or a threshold of 0, leave that as it is. */
typedef struct {
    PublicKeys keys; /* in place of all the old ones */
    int64_t threshold;
} RoleChange;

typedef struct {
    RoleChange root, online;
    Builders builders;         /* new ones, or new names for old ones */
    TextList retired, removed; /* builders, by key_id_text */
} Rotation;

bool rotation_needs_root(const Rotation *rotation);

/* Given root keys it signs a new root, and given online keys new metadata, so that one which
 * changes nothing is a renewal. Clients can verify the registry after each write. */
bool rotation_apply(Repository *repository, const Rotation *rotation, Error *err);
