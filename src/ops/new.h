/* `qpkg new`: writes a recipe, from a template or from what a script compiles. */
#pragma once

#include "engine/context.h"
#include "scaffold/record.h"

typedef struct {
    const char *name; /* NULL for that of the first extension that is recorded, or for no recipe */
    const char *kind;
    RecordOptions record; /* its command is empty unless there is one to record */
    bool extends;         /* the recording goes into the recipe that is there */
    bool adds_workflows;
} NewOptions;

/* `*folder` is the recipe's, or NULL when only the workflows were asked for. */
bool op_new(Context *context, const NewOptions *options, const char **folder, Error *err);
