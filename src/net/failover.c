#include "net/failover.h"

/* Moves to the first location from `position` on that is not down. False when there is none. */
static bool location_select(Fetcher *fetcher, size_t position)
{
    while (fetcher->failover.are_down >> position & 1)
        position++;
    const char *location =
        fetcher->config ? registry_config_location(fetcher->config, position) : NULL;
    if (!location)
        return false;
    fetch_stop(fetcher);
    fetcher->failover.at = position;
    fetcher->location = location;
    return true;
}

void failover_rewind(Fetcher *fetcher)
{
    fetcher->failover.failures.count = 0;
    if (!location_select(fetcher, 0)) {
        fetcher->failover.are_down = 0;
        fetcher->failover.outage = NULL;
        location_select(fetcher, 0);
    }
}

/* 0 for what is no fault of a location. */
static int severity_of(const Error *err)
{
    return err->kind == ERROR_UNTRUSTED     ? 3
           : err->kind == ERROR_UNREACHABLE ? 2
                                            : err->kind == ERROR_NOT_SERVED;
}

static void failure_record(Fetcher *fetcher, const Error *err)
{
    Failover *failover = &fetcher->failover;
    if (!failover->worst)
        failover->worst = ARENA_NEW(fetcher->arena, Error);
    if (failover->failures.count == 0 || severity_of(err) > severity_of(failover->worst))
        *failover->worst = *err;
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

/* Records the failure in `err`. False when no location is left to try. */
static bool location_select_next(Fetcher *fetcher, Error *err)
{
    Failover *failover = &fetcher->failover;
    if (!fetcher->config || fetcher->config->fallbacks.count == 0 || severity_of(err) == 0)
        return false;
    failure_record(fetcher, err);
    if (location_select(fetcher, failover->at + 1)) {
        /* A narrowed mirror lacks files by design. */
        bool is_expected = err->kind == ERROR_NOT_SERVED ||
                           (fetcher->is_offline && err->kind == ERROR_UNREACHABLE);
        event_emit(fetcher->events, is_expected ? EVENT_STEP : EVENT_WARNING, "%s; trying %s",
                   failover->failures.items[failover->failures.count - 1], fetcher->location);
        return true;
    }
    /* A location that was passed over for being down may well have the file. */
    bool was_passed_over = failover->outage && failover->worst->kind == ERROR_NOT_SERVED;
    if (was_passed_over)
        LIST_PUSH(fetcher->arena, &failover->failures, failover->outage_line);
    *err = was_passed_over ? *failover->outage : *failover->worst;
    for (size_t i = 0; failover->failures.count > 1 && i < failover->failures.count; i++)
        error_detail(err, "%s", failover->failures.items[i]);
    return false;
}

bool failover_resume(Fetcher *fetcher, FetchAttempt *attempt, void *state, Error *err)
{
    while (!attempt(fetcher, state, err))
        if (!location_select_next(fetcher, err))
            return false;
    return true;
}

bool failover_run(Fetcher *fetcher, FetchAttempt *attempt, void *state, Error *err)
{
    failover_rewind(fetcher);
    return failover_resume(fetcher, attempt, state, err);
}
