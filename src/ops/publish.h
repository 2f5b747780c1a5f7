/* Makes a registry, and adds to it. */
#pragma once

#include "ops/context.h"
#include "registry/publish.h"

typedef struct {
    const char *folder;
    TextList keys, root_keys;
    TextList builders;     /* `PUB`, or `PUB=NAME,NAME` */
    int64_t lifetime_days; /* 0 leaves it as it is */
    TextList archives;
} PublishOrder;

bool op_repo_init(Context *context, const PublishOrder *order, Publication *publication,
                  Error *err);
bool op_publish(Context *context, const PublishOrder *order, PublishedList *published,
                Publication *publication, Error *err);
