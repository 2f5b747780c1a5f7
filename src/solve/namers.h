/* A pre-release needs a range that names one, and a yanked build needs `==`. That range may come
 * from a build that is chosen later. This finds which packages could bring one. */
#pragma once

#include "solve/search.h"

typedef enum { NAMED_PRERELEASE, NAMED_YANKED } NamedKind;

/* Whether a package that has no build yet could still bring such a range. If not, it blames the
 * choices that could have been made so that one does. The first call lists each package that a wish
 * may come to need, which may end the search. */
bool namers_remain(Search *search, Package *package, NamedKind kind, Blame *blame);
