/* What a package that was made from a wheel needs of pip. qpkg names it, and installs none. */
#pragma once

#include "engine/context.h"

/* For a plan that has been applied. It warns of each `Requires-Dist` of the packages that came in,
 * where the environment lacks it or has a version that does not fit. */
void requires_dist_warn(Context *context, const Plan *plan);
