/* Adds signed archives to a repository, and their builds to its indexes. */
#pragma once

#include "publish/repository.h"

typedef struct {
    const Build *build;
    bool is_new; /* false when this very archive was there already */
} Published;

typedef LIST(Published) PublishedList;

/* Writes nothing unless every archive is whole, and signed by a builder who may publish its name.
 * Clients see them after the next commit. */
bool publish_archives(Repository *repository, TextList paths, PublishedList *published, Error *err);
