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
/* A sentence on how to build it, or on why it would not serve this environment. */
const char *carried_advice(Context *context, const Recipe *recipe);
/* Adds that advice to a failure to get the package from a registry. */
void carried_advise(Context *context, const Spec *spec, Error *err);
