/* Reads a source in a thread of its own, so that downloading overlaps with unpacking. A second
 * thread shows each piece to an observer before it is handed out. */
#pragma once

#include "os/stream.h"

#include <stdatomic.h>

enum { READ_AHEAD_SLOTS = 16 };

/* Start with `ReadAhead ahead = {.source = ...}`. Must stay where it is. */
typedef struct {
    ByteSource source;
    ByteSink observer; /* may be empty. A piece that it refuses ends the source with its error */
    bool is_wanted;    /* from the next piece on; until then, pieces are passed through */

    bool is_running, is_observing, has_ended;
    atomic_bool must_stop;
    Arena memory;
    OsThread filling, observing;
    OsCounter *empty, *filled, *observed;
    struct {
        char *data;
        size_t size;          /* 0 at the end */
        const Error *failure; /* that is the cause of that, or NULL */
    } slots[READ_AHEAD_SLOTS];
    size_t slots_filled, slots_observed, slots_read;
    Error source_failure, observer_failure;
} ReadAhead;

ByteSource read_ahead_source(ReadAhead *ahead);
/* Afterwards no other thread uses the source or the observer. */
void read_ahead_stop(ReadAhead *ahead);
