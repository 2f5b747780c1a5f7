/* Which packages an environment needs, so that nothing in it compiles. */
#pragma once

#include "engine/context.h"

typedef struct {
    const char *name;     /* of the package */
    const char *range;    /* as `>=2`, or empty */
    const char *user;     /* what needs it: `nncf 3.4.0`, or the module `qtorch` */
    bool is_required;     /* `user` requires it, and does not compile it */
    const char *registry; /* that has it; NULL when there is only a recipe, or a file */
    const Build *installed;

    /* After needs_try: */
    bool is_to_pick;       /* it is not installed, or its build has to be picked again */
    const Error *obstacle; /* why no build can be had; NULL when one can */
    bool is_for_gpus;      /* the obstacle is that it has only CUDA code, which would lie unused */
} Need;

typedef LIST(Need) Needs;

/* Where several packages serve one library, an installed one is taken, and then the one of the
 * earliest registry. `known` gets the top-level Python packages that those are for. */
bool needs_find(Context *context, const Generation *current, Needs *needs, TextList *known,
                Error *err);
/* Solves for each in turn, along with those before it that could be had. */
bool needs_try(Context *context, const Generation *current, Backend backend, Needs needs,
               Error *err);
