/* Reads a source in a thread of its own, so that downloading overlaps with unpacking. */
#pragma once

#include "os/stream.h"

#include <stdatomic.h>

enum { READ_AHEAD_SLOTS = 16 };

/* Start with `ReadAhead ahead = {.source = ...}`. Must stay where it is. */
typedef struct {
    ByteSource source;
    bool is_wanted; /* from the next piece on; until then, pieces are passed through */

    bool is_running, has_ended, has_failed;
    atomic_bool must_stop;
    Arena memory;
    OsThread thread;
    OsCounter *empty, *filled;
    struct {
        char *data;
        size_t size; /* 0 at the end */
    } slots[READ_AHEAD_SLOTS];
    size_t slots_filled, slots_read;
    Error failure;
} ReadAhead;

ByteSource read_ahead_source(ReadAhead *ahead);
/* Afterwards no other thread uses the source. */
void read_ahead_stop(ReadAhead *ahead);
