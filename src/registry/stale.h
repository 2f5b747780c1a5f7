/* `--max-stale`: metadata that has expired, on a machine that cannot get newer. */
#pragma once

#include "tuf/trust.h"

/* The time that the registry's expiry dates are compared with. */
int64_t stale_clock(const RegistryConfig *config);
/* Warns, with its age, when only `--max-stale` has let the metadata pass. */
void stale_warn(Arena *arena, const RegistryConfig *config, const Trust *trust,
                const Events *events);
/* After a failed update: adds the way out, if expiry was the cause. A registry with no name is the
 * FROM of a `mirror`, which takes the option itself. Always false. */
bool stale_hint(Arena *arena, const RegistryConfig *config, const Trust *trust, Error *err);
