/* Which files of a mirror `--prune` may remove: those that the registry's own metadata names, now
 * or in an older version that the mirror still holds. All else is somebody else's, or belongs to a
 * newer version that another run is writing. */
#pragma once

#include "mirror/mirror.h"

/* Sorted paths. Not all of them need exist. */
bool prune_list_candidates(Mirror *mirror, TextList *paths, Error *err);
