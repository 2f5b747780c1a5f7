/* Finds the files that a recipe's patterns match, as `./PATH` from the source folder. */
#pragma once

#include "builder/job.h"
#include "builder/sources/wildcard.h"

/* In the clean copy. Each pattern must match a file. */
bool glob_expand(const BuildJob *job, TextList patterns, TextList *paths, Error *err);
/* The same where the recipe's author keeps them, among files that are no sources. */
bool glob_expand_filtered(const BuildJob *job, WildcardFilter *filter, TextList patterns,
                          TextList *paths, Error *err);
/* Adds one pattern's matches, but for those that `files` has already. `filter` may be NULL. */
bool glob_add(const BuildJob *job, WildcardFilter *filter, const char *pattern, TextList *files,
              Error *err);
