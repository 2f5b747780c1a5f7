/* Whether a mirror may be written over what the destination has. It may not if that is another
 * registry, a newer copy, or a fork: a copy that was published to while the origin was too. */
#pragma once

#include "mirror/mirror.h"

/* Fills in `existing` and its fingerprint. */
bool overwrite_read_existing(Mirror *mirror, Error *err);
/* Whether the destination's readers would accept the origin's metadata as its next. */
bool overwrite_check_versions(const Mirror *mirror, Error *err);
/* Whether it holds the origin's registry, or none. */
bool overwrite_check_identity(Mirror *mirror, Error *err);
/* Whether it still has that timestamp, for `--expect`. */
bool overwrite_check_expected(Mirror *mirror, Bytes expected, Error *err);
/* Whether the origin has all that was published to the destination. Needs the origin's indexes. */
bool overwrite_check_contents(Mirror *mirror, Error *err);
