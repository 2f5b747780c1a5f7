/* `qpkg host`: the facts of this machine, as a profile. */
#pragma once

#include "engine/context.h"

/* Saves it too, unless `path` is NULL. Only a profile is replaced, and a link to one stays. */
bool op_host(Context *context, const char *path, const Json **profile, Error *err);
