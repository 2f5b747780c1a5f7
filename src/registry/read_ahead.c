#include "registry/read_ahead.h"

#include <string.h>

#define SLOT_SIZE (512 * KIB)

/* Moves the start of `rest` into the next slot. False when there will be no further one. */
static bool slot_fill(ReadAhead *ahead, Bytes *rest)
{
    os_counter_take(ahead->empty);
    if (ahead->must_stop)
        return false;
    size_t at = ahead->slots_filled++ % READ_AHEAD_SLOTS;
    size_t size = ahead->slots[at].size = rest->size < SLOT_SIZE ? rest->size : SLOT_SIZE;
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
    Bytes rest = {0};
    do {
        if (rest.size == 0 && !ahead->source.next(ahead->source.state, &rest, &ahead->failure)) {
            ahead->has_failed = true;
            rest.size = 0;
        }
    } while (slot_fill(ahead, &rest));
}

static void thread_start(ReadAhead *ahead)
{
    for (size_t i = 0; i < READ_AHEAD_SLOTS; i++)
        ahead->slots[i].data = arena_alloc(&ahead->memory, SLOT_SIZE, 1);
    ahead->empty = os_counter_new(&ahead->memory, READ_AHEAD_SLOTS);
    ahead->filled = os_counter_new(&ahead->memory, 0);
    ahead->thread = (OsThread){slots_fill, .state = ahead};
    ahead->is_running = os_start_thread(&ahead->thread);
    ahead->is_wanted = false;
}

static bool piece_next(void *state, Bytes *piece, Error *err)
{
    ReadAhead *ahead = state;
    if (ahead->is_wanted)
        thread_start(ahead);
    if (!ahead->is_running)
        return ahead->source.next(ahead->source.state, piece, err);
    *piece = (Bytes){0};
    if (!ahead->has_ended) {
        if (ahead->slots_read)
            os_counter_raise(ahead->empty);
        os_counter_take(ahead->filled);
        size_t at = ahead->slots_read++ % READ_AHEAD_SLOTS;
        *piece = (Bytes){ahead->slots[at].data, ahead->slots[at].size};
        ahead->has_ended = piece->size == 0;
    }
    if (!ahead->has_ended || !ahead->has_failed)
        return true;
    *err = ahead->failure;
    return false;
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
        os_join_thread(&ahead->thread);
    }
    arena_release(&ahead->memory);
}
