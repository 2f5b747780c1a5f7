/* Goes through all builds that the origin lists, with one shard in memory at a time. */
#pragma once

#include "mirror/mirror.h"

/* The build, and `scratch`, last only for the call. */
typedef void BuildVisit(Arena *scratch, void *state, const Build *build);

bool listed_builds_visit(const Mirror *mirror, bool with_retired, BuildVisit *visit, void *state,
                         Error *err);
/* Those of the destination's paths that are of listed or retired archives, or lie beside one.
 * Sorted. */
bool listed_archive_files(const Mirror *mirror, TextList *paths, Error *err);
