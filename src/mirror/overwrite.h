/* Two copies of a registry that were each published to have forked, whatever their versions are.
 * Mirroring one onto the other would lose a publish. `held` is the destination's metadata, as far
 * as it verifies. */
#pragma once

#include "mirror/mirror.h"

/* Whether the destination's readers would accept the origin's metadata as its next. */
bool fork_check_versions(const Mirror *mirror, const Trust *held, Error *err);
/* Whether the origin has all that was published to the destination. Needs the origin's indexes. */
bool fork_check_contents(Mirror *mirror, const Trust *held, Error *err);
