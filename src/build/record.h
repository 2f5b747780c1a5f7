/* From recorded calls to the files of a recipe. */
#pragma once

#include "build/draft.h"
#include "format/recording.h"

typedef LIST(Recording) Recordings;

/* There is at least one. */
bool recorded_recipe_make(Draft *draft, Recordings recordings, Error *err);
