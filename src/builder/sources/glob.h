/* Finds the files that a recipe's patterns match, as `./PATH` from the source folder. */
#pragma once

#include "builder/job.h"
#include "builder/sources/wildcard.h"

/* Each pattern must match a file. The filter is for the folder that the recipe's author keeps,
 * which has other files too. It is NULL in the clean copy. */
bool glob_expand(const BuildJob *job, WildcardFilter *filter, TextList patterns, TextList *paths,
                 Error *err);
/* Adds one pattern's matches, but for those that `files` has already. */
bool glob_add(const BuildJob *job, WildcardFilter *filter, const char *pattern, TextList *files,
              Error *err);
