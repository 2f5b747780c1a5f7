/* Makes the file of a planned wheel, from archives that it reads verified. */
#pragma once

#include "engine/resolver.h"
#include "ops/wheels/plan.h"

/* Nothing may be at `path`. After a failure a part of the wheel may be. */
bool wheel_write(const Resolver *resolver, const WheelPlan *plan, const char *path, Error *err);
