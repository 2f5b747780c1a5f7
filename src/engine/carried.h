/* The recipes of the catalogue, which qpkg carries so that a user can make a build that no registry
 * has. */
#pragma once

#include "engine/context.h"
#include "format/recipe.h"

typedef struct {
    Recipe recipe;
    NamedFiles files; /* of its folder */
} CarriedRecipe;

typedef LIST(CarriedRecipe) CarriedRecipes;

CarriedRecipes carried_list(Arena *arena);
/* NULL when there is none of that name, in any spelling. */
const CarriedRecipe *carried_find(Arena *arena, const char *name);
/* As a registry would list it. */
CatalogueEntry carried_entry(Arena *arena, const Recipe *recipe);

/* The environment's version of the recipe's library, if that is another one; else NULL. */
const char *carried_other_version(Context *context, const Recipe *recipe);
bool carried_runs_gpu_code(const Host *host);
/* Whether it has only CUDA code, which the host is known not to run. */
bool carried_lacks_gpu(const Context *context, const Recipe *recipe);
/* To a failure to get the package from a registry, adds how to build it. Compiling is named last
 * where a registry that was not read may have a build. */
void carried_advise(Context *context, const Spec *spec, Error *err);
