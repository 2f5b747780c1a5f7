/* From a recipe to an archive: gather, compile, audit, test, pack. */
#pragma once

#include "base/event.h"
#include "format/matrix.h"
#include "format/recipe.h"
#include "model/host.h"

typedef struct {
    Arena *arena;
    const Events *events;
    Recipe recipe;
    const char *recipe_folder;
    const Host *host;   /* what it is built for, and tested on */
    const char *python; /* runs the recipe's test; NULL when there is none */
    const char *out_folder;
    const Cell *cell;         /* NULL to build for the host's CPU */
    const char *fatbin_cache; /* a folder, or NULL */
} BuildJob;

typedef struct {
    Manifest manifest;
    const char *path;
    bool is_tested;
} Product;

bool build_run(const BuildJob *job, Product *product, Error *err);
