/* The threads of a mirror run, each with its own way to the origin and to the destination. */
#pragma once

#include "mirror/destination.h"

#include <stdatomic.h>

enum { CREW_SIZE = 8 };

typedef struct Crew Crew;

typedef struct {
    Crew *crew;
    Arena arena; /* lasts until crew_release */
    Fetcher origin, destination;
} Hand;

/* Does the `index`th of some tasks. */
typedef bool CrewTask(Hand *hand, void *state, size_t index, Error *err);

/* Must stay where it is. */
struct Crew {
    Hand hands[CREW_SIZE];
    const Destination *destination;
    Events events; /* for the threads: passes on one event at a time */
    const Events *outer_events;
    atomic_bool is_speaking, has_failed;

    /* For the progress bar: */
    const char *title;
    uint64_t total;
    _Atomic uint64_t done;
};

void crew_start(Crew *crew, const Fetcher *origin, const Destination *destination);
/* Closes its connections and files. */
void crew_dismiss(Crew *crew);
void crew_release(Crew *crew);

/* After the first failure, which is the one reported, no further task is begun. */
bool crew_run(Crew *crew, CrewTask *task, void *state, size_t count, Error *err);

void crew_expect(Crew *crew, const char *title, uint64_t bytes);
/* False once another thread has failed, so that a long task can give up. */
bool crew_advance(Crew *crew, uint64_t bytes, Error *err);
