/* Builds a recipe that qpkg carries, for the environment in hand. */
#pragma once

#include "builder/job.h"
#include "engine/carried.h"
#include "format/minisign.h"

/* Gives the job its recipe, in its `work`, and its cell. With no `cell` named, that is the one that
 * fits the host, or none if no cell does. */
bool carried_restore(Context *context, const CarriedRecipe *carried, const char *cell,
                     BuildJob *job, Error *err);
/* Signs the archive, and gives the command that installs it. With no `key`, it takes a new one that
 * is never stored, so the command accepts these very bytes and no others. */
bool carried_sign(const Context *context, const char *archive, const SecretKey *key,
                  const char **command, Error *err);
