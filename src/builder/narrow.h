/* The part of a recipe that one build has. Narrowing twice changes nothing more. */
#pragma once

#include "format/recipe.h"

/* For a build with code for `gpus`, which is NULL in one for the CPU. It leaves out the extensions
 * that have no place there, and all that names them. Variants become `on_demand`. */
Recipe narrow_recipe(Arena *arena, const Recipe *recipe, const CudaCode *gpus);
/* Those of `gpus` that the extension is compiled for. */
CudaCode narrow_gpu_code(Arena *arena, const RecipeExtension *extension, CudaCode gpus);
