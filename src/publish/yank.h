/* `qpkg repo yank`: marks published builds as not to be picked. Their archives stay, for `==` and
 * for locks.
 *
 * The mark is `yanked` in the package's index (format/index.h). solve/solve.c skips such builds,
 * and engine/yank_status.h finds yanks among those that are installed or locked. */
#pragma once

#include "publish/repository.h"

typedef struct {
    Spec spec;
    TextList labels;    /* patterns; with none, every build */
    int64_t revision;   /* -1 for every one */
    const char *reason; /* NULL takes a yank back */
} Yank;

/* `*builds` are those that it names, at least one. Clients see it after the next commit. */
bool yank_apply(Repository *repository, const Yank *yank, Builds *builds, Error *err);
