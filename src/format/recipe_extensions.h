/* What follows from the keys of a recipe's extension. */
#pragma once

#include "format/recipe.h"

/* Whether it has `.cu` sources. One that only calls CUDA's libraries has none. */
bool recipe_extension_has_gpu_code(const RecipeExtension *extension);
/* `2.10`, from the last of the flags that defines TORCH_TARGET_VERSION; or NULL. */
const char *recipe_stable_target(Arena *arena, TextList flags);
