/* One requirement as pip takes it: `NAME[EXTRAS] RANGE ; MARKER`, `NAME @ URL`, a URL or a path. */
#pragma once

#include "model/package.h"

typedef enum {
    PIP_BY_NAME,
    PIP_BY_LOCATION, /* a URL or a path */
    PIP_FROZEN,      /* `NAME @ qpkg://NAME/VERSION`, which pip prints and cannot read */
} PipSource;

typedef struct {
    const char *text; /* as it is shown */
    const char *file;
    int line;
    bool is_constraint; /* it narrows a package's versions, and does not ask for it */

    PipSource source;
    const char *name;                       /* normalised; NULL for a location that gives none */
    const char *range;                      /* may be empty. pip takes some that qpkg does not */
    const char *extras, *marker, *location; /* each may be NULL */
} PipRequirement;

typedef LIST(PipRequirement) PipRequirements;

/* Leaves `file`, `line` and `is_constraint` empty. */
bool pip_requirement_parse(Arena *arena, const char *text, PipRequirement *requirement, Error *err);
/* Adds the clauses of its range that `clauses` lacks. A pin of a wheel that qpkg exported, as
 * `==1.0+qpkg.1`, becomes one of the version itself, and sets `*is_wheel_pin`. */
bool pip_requirement_clauses(Arena *arena, const PipRequirement *requirement, TextList *clauses,
                             bool *is_wheel_pin, Error *err);
