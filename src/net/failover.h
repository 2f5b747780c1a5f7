/* Tries a registry's locations in turn: its URL, and then each fallback. Retries at one location
 * come first, and are in net/retry.h. */
#pragma once

#include "net/fetch.h"

/* Fetches from `fetcher->location`, and does the caller's checks. If the location is unreachable,
 * lacks a file or fails a check, the next one is tried. */
typedef bool FetchAttempt(Fetcher *fetcher, void *state, Error *err);

/* Starts at the first location that has not been found unreachable. When none is left, `err` is
 * the worst of the failures, with a line for each location. */
bool failover_run(Fetcher *fetcher, FetchAttempt *attempt, void *state, Error *err);

/* Its two halves, for a file that is read in parts: rewind once, and resume for each part. */
void failover_rewind(Fetcher *fetcher);
bool failover_resume(Fetcher *fetcher, FetchAttempt *attempt, void *state, Error *err);
