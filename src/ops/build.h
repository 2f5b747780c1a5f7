/* Builds a recipe for a cell of the matrix, or for the environment in hand. */
#pragma once

#include "build/build.h"
#include "ops/context.h"

typedef struct {
    const char *recipe; /* the file, or its folder */
    const char *cell;   /* its id, or NULL */
    const char *matrix; /* a file, or NULL */
    const char *out_folder;
    TextList keys; /* none, or the one to sign with */
} BuildOrder;

/* `path` is the file or its folder. `*folder` is absolute. */
bool recipe_load(Arena *arena, const char *path, Recipe *recipe, const char **folder, Error *err);

bool op_build(Context *context, const BuildOrder *order, Product *product, Error *err);
