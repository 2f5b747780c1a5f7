/* The archives that a mirror has from earlier runs, and that this run neither copies nor prunes. */
#pragma once

#include "mirror/mirror.h"

typedef struct {
    TextList digests;
    /* The lists of chunks that they lack, if they were copied before their index was split. */
    MirrorItems items;
} StayingArchives;

/* `copied` has this run's digests, sorted. With `kept`, only archives at those sorted paths stay.
 */
bool staying_find(Mirror *mirror, TextList copied, const TextList *kept, StayingArchives *staying,
                  Error *err);
