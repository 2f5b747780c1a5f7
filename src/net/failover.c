#include "net/failover.h"

/* Moves to the first location from `place` on that is not down. False when there is none. */
static bool location_take(Fetcher *fetcher, size_t place)
{
    while (fetcher->failover.are_down >> place & 1)
        place++;
    const char *location =
        fetcher->config ? registry_config_location(fetcher->config, place) : NULL;
    if (!location)
        return false;
    fetch_stop(fetcher);
    fetcher->failover.at = place;
    fetcher->location = location;
    return true;
}

void failover_rewind(Fetcher *fetcher)
{
    fetcher->failover.failures.count = 0;
    if (!location_take(fetcher, 0)) {
        fetcher->failover.are_down = 0;
        fetcher->failover.outage = NULL;
        location_take(fetcher, 0);
    }
}

/* 0 for what is no fault of a location. */
static int gravity_of(const Error *err)
{
    return err->kind == ERROR_UNTRUSTED     ? 3
           : err->kind == ERROR_UNREACHABLE ? 2
                                            : err->kind == ERROR_NOT_SERVED;
}

static void failure_keep(Fetcher *fetcher, const Error *err)
{
    Failover *failover = &fetcher->failover;
    if (!failover->gravest)
        failover->gravest = ARENA_NEW(fetcher->arena, Error);
    if (failover->failures.count == 0 || gravity_of(err) > gravity_of(failover->gravest))
        *failover->gravest = *err;
    LIST_PUSH(fetcher->arena, &failover->failures,
              text_format(fetcher->arena, "%s: %s", fetcher->location, err->causes[0]));
    if (err->kind != ERROR_UNREACHABLE)
        return;
    failover->are_down |= 1U << failover->at;
    if (!failover->outage) {
        Error *outage = ARENA_NEW(fetcher->arena, Error);
        *outage = *err;
        failover->outage = outage;
        failover->outage_line = failover->failures.items[failover->failures.count - 1];
    }
}

bool failover_move_on(Fetcher *fetcher, Error *err)
{
    Failover *failover = &fetcher->failover;
    if (!fetcher->config || fetcher->config->fallbacks.count == 0 || gravity_of(err) == 0)
        return false;
    failure_keep(fetcher, err);
    if (location_take(fetcher, failover->at + 1)) {
        /* A narrowed mirror lacks files by design. */
        bool is_expected = err->kind == ERROR_NOT_SERVED ||
                           (fetcher->is_offline && err->kind == ERROR_UNREACHABLE);
        event_emit(fetcher->events, is_expected ? EVENT_STEP : EVENT_WARNING, "%s; trying %s",
                   failover->failures.items[failover->failures.count - 1], fetcher->location);
        return true;
    }
    /* A location that was passed over for being down may well have the file. */
    bool was_passed_over = failover->outage && failover->gravest->kind == ERROR_NOT_SERVED;
    if (was_passed_over)
        LIST_PUSH(fetcher->arena, &failover->failures, failover->outage_line);
    *err = was_passed_over ? *failover->outage : *failover->gravest;
    for (size_t i = 0; failover->failures.count > 1 && i < failover->failures.count; i++)
        error_detail(err, "%s", failover->failures.items[i]);
    return false;
}
