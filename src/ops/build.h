/* Builds a recipe for a cell of the matrix, or for the environment in hand. */
#pragma once

#include "build/build.h"
#include "ops/context.h"

typedef struct {
    const char *recipe; /* the file, or its folder */
    const char *cell;   /* its id, or NULL */
    const char *out_folder;
    TextList keys; /* none, or the one to sign with */
} BuildOrder;

bool op_build(Context *context, const BuildOrder *order, Product *product, Error *err);
