/* What follows from the keys of a recipe's extension. */
#pragma once

#include "format/recipe.h"

/* Whether it has `.cu` sources. One that only calls CUDA's libraries has none. */
bool recipe_extension_has_gpu_code(const RecipeExtension *extension);
