/* Adds signed archives to a repository, and their builds to its indexes. */
#pragma once

#include "publish/repository.h"

typedef struct {
    const Build *build;
    bool is_new; /* false when this very archive was there already */
} Published;

typedef LIST(Published) PublishedList;

/* Stores none unless every archive is whole, and signed by a builder who may publish its name. It
 * also migrates the indexes of all packages. Clients see that after the next commit. */
bool publish_archives(Repository *repository, TextList paths, PublishedList *published, Error *err);
