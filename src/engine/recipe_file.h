/* Reads the recipe that a user names. */
#pragma once

#include "format/recipe.h"

/* `path` is the file or its folder. `*folder` is absolute. */
bool recipe_file_load(Arena *arena, const char *path, Recipe *recipe, const char **folder,
                      Error *err);
