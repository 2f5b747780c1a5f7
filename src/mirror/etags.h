/* Which objects of a bucket are known to be right, so that they need not be read back.
 *
 * A bucket gives an object another ETag whenever its contents change. The file ETAGS_NAME in the
 * bucket has a line for each object that was verified, with the ETag that it had then. */
#pragma once

#include "mirror/destination.h"

/* Sets `is_verified` of the holdings that have a line. A damaged line matches none. */
void etags_apply(Destination *destination, Bytes record);
/* The record after these changes. False when it would be the same. */
bool etags_print(const Destination *destination, const DestinationChanges *changes, Bytes *record);
