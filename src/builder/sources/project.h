/* The files of a project that builds itself, and so may read any of them. */
#pragma once

#include "builder/sources/wildcard.h"
#include "format/recipe.h"

/* Whether the recipe leaves it to qpkg to find them. */
bool project_is_whole(const Recipe *recipe);
/* All below the filter's root, with hidden files and linked folders. A download stays whole, and
 * its links must stay within `download_top`. Where that is NULL, the filter applies, and what
 * earlier builds have written is left out. So are the recipes in the folder `recipes`, a real path,
 * which setuptools would take for one of the project's packages. */
bool project_list(WildcardFilter *filter, const char *download_top, const char *recipes,
                  TextList *paths, Error *err);
