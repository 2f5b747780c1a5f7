/* Lists the files that a mirror is to have, in an order in which a reader always finds a whole
 * registry: the old one until the timestamp is replaced, and then the new. */
#pragma once

#include "mirror/mirror.h"

typedef struct {
    Mirror *mirror;
    const MirrorSelection *selection;
    /* The first root, which claims the place; then archives and targets, in any order; then from
     * `bulk_end` on one by one: the timestamp, and after it what only a race's winner may write. */
    MirrorItems items;
    size_t bulk_end;
    size_t archive_count; /* among the items */
    TextList kept;        /* the paths that pruning leaves; sorted */
    TextList unwanted;    /* the paths to remove; sorted */
} MirrorPlan;

/* Start with `MirrorPlan plan = {mirror, .selection = selection}`. Writes nothing. */
bool mirror_plan(MirrorPlan *plan, Error *err);
