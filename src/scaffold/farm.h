/* Gives a maintainer's repository a build farm. */
#pragma once

#include "base/error.h"
#include "base/event.h"

/* Writes `.github/workflows/qpkg-*.yml` and their steps, `ci/farm/`, under the repository's top
 * `folder`. A file that is there already stays as it is, with a warning if it differs. */
bool farm_write_workflows(Arena *arena, const char *folder, const Events *events, Error *err);
