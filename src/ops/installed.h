/* `qpkg list` and `path`: what an environment holds. */
#pragma once

#include "engine/context.h"

bool op_list(Context *context, Generation *current, Error *err);
/* The folder that the package lies in. */
bool op_path(Context *context, const char *name, const char **path, Error *err);
