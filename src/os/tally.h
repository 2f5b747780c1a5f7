/* Counts the room that removing files gives back. A file with several names counts once, and only
 * if all of its names go. */
#pragma once

#include "os/sharing.h"

/* Start with `Tally tally = {.arena = arena}`. */
typedef struct {
    Arena *arena;
    bool is_dry_run;
    LIST(OsStamp) files; /* one for each name */
} Tally;

/* Counts a file, or all in a folder. Follows no link. */
void tally_add(Tally *tally, const char *path);
/* The same, and removes it unless this is a dry run. */
bool tally_remove(Tally *tally, const char *path, Error *err);
uint64_t tally_size(Tally *tally);
