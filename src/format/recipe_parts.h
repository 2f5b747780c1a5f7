/* The parts of a recipe that recipe.c leaves to other files. */
#pragma once

#include "format/reader.h"
#include "format/recipe.h"

/* recipe_source.c */
RecipeSource recipe_source_read(Reader *reader);
/* A list of requirements, as pip takes them. */
TextList recipe_pypi_packages_read(Reader *reader, const char *key);

/* recipe_extensions.c */
void recipe_extensions_read(Reader *reader, Recipe *recipe);

/* recipe_wheel.c */
void recipe_wheel_read(Reader *reader, Recipe *recipe);
