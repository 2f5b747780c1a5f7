#include "registry/read_ahead.h"

#include <string.h>

#define SLOT_SIZE (512 * KIB)

/* Moves the start of `rest` into the next slot. False when there will be no further one. */
static bool slot_fill(ReadAhead *ahead, Bytes *rest, const Error *failure)
{
    os_counter_take(ahead->empty);
    if (ahead->must_stop)
        return false;
    size_t at = ahead->slots_filled++ % READ_AHEAD_SLOTS;
    size_t size = ahead->slots[at].size = rest->size < SLOT_SIZE ? rest->size : SLOT_SIZE;
    ahead->slots[at].failure = failure;
    if (size) {
        memcpy(ahead->slots[at].data, rest->data, size);
        *rest = (Bytes){rest->data + size, rest->size - size};
    }
    os_counter_raise(ahead->filled);
    return size > 0;
}

static void slots_fill(void *state)
{
    ReadAhead *ahead = state;
    const Error *failure = NULL;
    Bytes rest = {0};
    do {
        if (rest.size == 0 &&
            !ahead->source.next(ahead->source.state, &rest, &ahead->source_failure)) {
            failure = &ahead->source_failure;
            rest.size = 0;
        }
    } while (slot_fill(ahead, &rest, failure));
}

static bool piece_observe(const ReadAhead *ahead, Bytes piece, Error *err)
{
    return !ahead->observer.put || piece.size == 0 ||
           ahead->observer.put(ahead->observer.state, piece, err);
}

/* False when there will be no further one. */
static bool slot_observe(ReadAhead *ahead)
{
    os_counter_take(ahead->filled);
    if (ahead->must_stop)
        return false;
    size_t at = ahead->slots_observed++ % READ_AHEAD_SLOTS;
    Bytes piece = {ahead->slots[at].data, ahead->slots[at].size};
    if (!piece_observe(ahead, piece, &ahead->observer_failure)) {
        ahead->slots[at].failure = &ahead->observer_failure;
        ahead->slots[at].size = piece.size = 0;
    }
    os_counter_raise(ahead->observed);
    return piece.size > 0;
}

static void slots_observe(void *ahead)
{
    while (slot_observe(ahead))
        continue;
}

static void threads_start(ReadAhead *ahead)
{
    for (size_t i = 0; i < READ_AHEAD_SLOTS; i++)
        ahead->slots[i].data = arena_alloc(&ahead->memory, SLOT_SIZE, 1);
    ahead->empty = os_counter_new(&ahead->memory, READ_AHEAD_SLOTS);
    ahead->filled = os_counter_new(&ahead->memory, 0);
    ahead->observed = os_counter_new(&ahead->memory, 0);
    ahead->filling = (OsThread){slots_fill, .state = ahead};
    ahead->observing = (OsThread){slots_observe, .state = ahead};
    ahead->is_running = os_start_thread(&ahead->filling);
    ahead->is_observing =
        ahead->is_running && ahead->observer.put && os_start_thread(&ahead->observing);
    ahead->is_wanted = false;
}

static void slot_await(ReadAhead *ahead)
{
    if (ahead->slots_read++)
        os_counter_raise(ahead->empty);
    if (!ahead->is_observing)
        slot_observe(ahead);
    os_counter_take(ahead->observed);
}

static bool piece_next(void *state, Bytes *piece, Error *err)
{
    ReadAhead *ahead = state;
    if (ahead->is_wanted)
        threads_start(ahead);
    if (!ahead->is_running)
        return ahead->source.next(ahead->source.state, piece, err) &&
               piece_observe(ahead, *piece, err);
    if (!ahead->has_ended)
        slot_await(ahead);
    size_t at = (ahead->slots_read - 1) % READ_AHEAD_SLOTS;
    *piece = (Bytes){ahead->slots[at].data, ahead->slots[at].size};
    ahead->has_ended = piece->size == 0;
    if (ahead->slots[at].failure)
        *err = *ahead->slots[at].failure;
    return !ahead->slots[at].failure;
}

ByteSource read_ahead_source(ReadAhead *ahead)
{
    return (ByteSource){piece_next, ahead};
}

void read_ahead_stop(ReadAhead *ahead)
{
    if (ahead->is_running) {
        ahead->must_stop = true;
        os_counter_raise(ahead->empty);
        os_counter_raise(ahead->filled);
        os_join_thread(&ahead->filling);
    }
    if (ahead->is_observing)
        os_join_thread(&ahead->observing);
    arena_release(&ahead->memory);
}
