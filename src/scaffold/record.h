/* From recorded calls to the files of a recipe. */
#pragma once

#include "format/recording.h"
#include "scaffold/scaffold.h"

typedef LIST(Recording) Recordings;

/* There is at least one. */
bool recorded_recipe_make(Scaffold *scaffold, Recordings recordings, Error *err);
