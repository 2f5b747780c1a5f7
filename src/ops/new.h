/* `qpkg new`: writes a recipe, from a template, a project or what a script compiles. */
#pragma once

#include "engine/context.h"
#include "scaffold/record.h"

typedef struct {
    const char *name; /* NULL for the project's or the first extension's, or for no recipe */
    const char *kind;
    const char *project;  /* a folder or a PyPI release that builds itself, or NULL */
    RecordOptions record; /* its command is empty unless there is one to record */
    bool extends;         /* the recording goes into the recipe that is there */
    bool adds_workflows;
} NewOptions;

/* `*folder` is the recipe's, or NULL when only the workflows were asked for. */
bool op_new(Context *context, const NewOptions *options, const char **folder, Error *err);
