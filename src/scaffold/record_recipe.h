/* Writes a recipe's files from the calls that were recorded. */
#pragma once

#include "format/recording.h"
#include "scaffold/scaffold.h"

typedef LIST(Recording) Recordings;

/* There is at least one. */
bool record_recipe_make(Scaffold *scaffold, Recordings recordings, Error *err);
