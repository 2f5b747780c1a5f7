/* `--max-stale`: metadata that has expired, on a machine that cannot get newer. */
#pragma once

#include "tuf/trust.h"

/* The time to hold the source's expiry dates against. */
int64_t stale_clock(const RegistryConfig *config);
/* Warns, with its age, when only `--max-stale` has let the metadata pass. */
void stale_tell(Arena *arena, const RegistryConfig *config, const Trust *trust,
                const Events *events);
/* For metadata that was refused for having expired then. A source with no name is the FROM of a
 * `mirror`, which takes the option itself. */
void stale_hint(Arena *arena, const RegistryConfig *config, int64_t expired, Error *err);
