/* `qpkg matrix`: lists the cells that there are to build. */
#pragma once

#include "engine/context.h"

typedef struct {
    TextList recipes;
    const char *matrix;       /* a file, or NULL */
    const char *missing_from; /* a registry's name or folder, or NULL */
} MatrixOptions;

typedef struct {
    const char *recipe; /* as it was given */
    const char *cell, *builder_os;
    Build build; /* as far as it is known before it is made */
} CellTask;

typedef LIST(CellTask) CellTasks;

bool op_matrix(Context *context, const MatrixOptions *options, CellTasks *tasks, Error *err);
