/* Tries a source's locations in turn. Whatever comes from any of them is verified, so each kind of
 * failure is a reason to try the next:
 *
 *     failover_rewind(fetcher);
 *     while (!attempt(fetcher, err))
 *         if (!failover_move_on(fetcher, err))
 *             return false;
 */
#pragma once

#include "net/fetch.h"

/* To the first location that has not been found unreachable. */
void failover_rewind(Fetcher *fetcher);
/* Takes note of the failure in `err`. False when no location is left: `err` is then the gravest
 * of the failures, with a line for each location. */
bool failover_move_on(Fetcher *fetcher, Error *err);
