#include "mirror/worker_pool.h"

static void event_pass(void *listener, const Event *event)
{
    Crew *crew = listener;
    while (atomic_exchange(&crew->is_speaking, true))
        os_sleep(1);
    if (crew->outer_events->receive)
        crew->outer_events->receive(crew->outer_events->listener, event);
    crew->is_speaking = false;
}

void crew_start(Crew *crew, const Fetcher *origin, const Destination *destination)
{
    *crew = (Crew){
        .destination = destination, .events = {event_pass, crew}, .outer_events = origin->events};
    for (Hand *hand = crew->hands; hand < crew->hands + CREW_SIZE; hand++) {
        hand->crew = crew;
        hand->origin = fetcher_of(&hand->arena, origin->config, &crew->events, origin->is_offline);
        hand->origin.failover = (Failover){.are_down = origin->failover.are_down,
                                           .outage = origin->failover.outage,
                                           .outage_line = origin->failover.outage_line};
        hand->destination = (Fetcher){
            .arena = &hand->arena, .location = destination->location, .events = &crew->events};
    }
}

void crew_dismiss(Crew *crew)
{
    for (Hand *hand = crew->hands; hand < crew->hands + CREW_SIZE && hand->crew; hand++) {
        fetcher_close(&hand->origin);
        fetcher_close(&hand->destination);
    }
}

void crew_release(Crew *crew)
{
    crew_dismiss(crew);
    for (size_t i = 0; i < CREW_SIZE; i++)
        arena_release(&crew->hands[i].arena);
}

typedef struct {
    Crew *crew;
    CrewTask *task;
    void *state;
    size_t count;
    atomic_size_t hands_taken, tasks_taken;
    Error *err;
} Shift;

static void shift_work(void *state)
{
    Shift *shift = state;
    Crew *crew = shift->crew;
    Hand *hand = &crew->hands[shift->hands_taken++];
    Error err;
    for (size_t index; !crew->has_failed && (index = shift->tasks_taken++) < shift->count;)
        if (!shift->task(hand, shift->state, index, &err) &&
            !atomic_exchange(&crew->has_failed, true))
            *shift->err = err;
}

bool crew_run(Crew *crew, CrewTask *task, void *state, size_t count, Error *err)
{
    Shift shift = {crew, task, state, count, .err = err};
    if (count)
        os_work_in_threads(count < CREW_SIZE ? count : CREW_SIZE, shift_work, &shift);
    return !crew->has_failed;
}

void crew_expect(Crew *crew, const char *title, uint64_t bytes)
{
    event_progress(&crew->events, title, 0, 0);
    crew->title = title;
    crew->total = bytes;
    crew->done = 0;
}

bool crew_advance(Crew *crew, uint64_t bytes, Error *err)
{
    uint64_t done = atomic_fetch_add(&crew->done, bytes) + bytes;
    event_progress(&crew->events, crew->title, done < crew->total ? done : crew->total,
                   crew->total);
    return !crew->has_failed || fail(err, "another transfer has failed");
}
