/* Which binaries load only where they can, so that the build serves other machines too. */
#pragma once

#include "audit/state.h"

/* Whether one of the recipe's patterns matches the path. */
bool on_demand_names(const Audit *audit, const char *path);
/* Sets each file's `loading`: from the patterns, or for a foreign build from the binaries. */
void on_demand_mark(Audit *audit);
