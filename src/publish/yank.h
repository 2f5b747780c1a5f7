/* Marks published builds as not to be picked. Their archives stay, for `==` and for locks. */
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
