/* The record that a cached package keeps of its files: for each, the stamp that it had when it was
 * last known to be right. A file that still has that stamp need not be read.
 *
 * A record stays true whatever happens later, so any process may replace it without a lock. It is
 * not flushed, and has a checksum instead. */
#pragma once

#include "os/sharing.h"

typedef struct {
    const char *archive_digest, *manifest_digest;
    LIST(OsStamp) files; /* in the manifest's order; zeroed where nothing is known */
} Stamps;

/* False for one that is missing, damaged, or open to other users. */
bool stamps_read(Arena *arena, const char *path, Stamps *stamps);
/* By way of `draft`, which must not exist yet. */
bool stamps_write(const Stamps *stamps, const char *draft, const char *path);

/* Whether nothing at all has been done to the file in between. */
bool stamp_holds(const OsStamp *known, const OsStamp *now);
/* Whether `after` is `before` as a new name leaves it. */
bool stamp_follows(const OsStamp *before, const OsStamp *after);
