/* What a pattern's wildcards leave out: caches, environments, and files that git ignores. */
#pragma once

#include "base/error.h"
#include "base/event.h"

typedef struct {
    const char *path;   /* from the source folder */
    const char *reason; /* as "which git ignores" */
} WildcardOmission;

typedef struct {
    Arena *arena;
    const char *root; /* the source folder, with every link followed */
    const char *work; /* a folder for scratch files */
    bool is_download; /* git's rules do not apply, and the caller checks its links */
    const char *top;  /* the outermost folder whose rules reach the source folder, once found */
    LIST(WildcardOmission) omitted;
} WildcardFilter;

/* Takes out of `names`, which are in the folder `path`, those that no wildcard may match. `start`
 * is the folder that the pattern spells out before its first wildcard. Both are from the root. */
bool wildcard_filter(WildcardFilter *filter, const char *start, const char *path, TextList *names,
                     Error *err);
/* Says what was left out, and is not among the `taken` for another reason. */
void wildcard_report(const WildcardFilter *filter, TextList taken, const Events *events);
