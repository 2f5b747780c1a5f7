/* Writes a recipe's files from the calls that were recorded. */
#pragma once

#include "format/recording.h"
#include "scaffold/draft.h"

typedef LIST(Recording) Recordings;

/* `gpu_count` is how many GPUs the command ran for. The scaffold gets no files if a recipe that is
 * there has all of the calls. */
bool record_recipe_make(Scaffold *scaffold, const Draft *draft, Recordings recordings,
                        size_t gpu_count, Error *err);
