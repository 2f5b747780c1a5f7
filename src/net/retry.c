#include "net/retry.h"

#include <inttypes.h>

enum { TRIES = 4, FIRST_PAUSE_MS = 200, LONGEST_PAUSE_SECONDS = 60 };

Retry retry_for_fault(HttpFault fault, int tries_spent)
{
    static const int costs[] = {[HTTP_NO_CONTACT] = 1, [HTTP_BROKEN] = 1, [HTTP_STALLED] = 2};
    /* A machine with no network gets its answer at once. One that has lost it gets time. */
    bool never_answered = fault == HTTP_NO_CONTACT && tries_spent == 0;
    return (Retry){.cost = never_answered ? 0 : costs[fault]};
}

Retry retry_for_reply(const HttpReply *reply)
{
    int status = reply->status;
    bool is_busy =
        status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
    return (Retry){.cost = is_busy ? 1 : 0, .pause_seconds = reply->retry_after};
}

bool retry_wait(Retry retry, int *tries_spent, const Events *events, Error *err)
{
    if (retry.is_amended)
        return ++*tries_spent < TRIES;
    if (retry.cost == 0)
        return false;
    if (retry.pause_seconds > LONGEST_PAUSE_SECONDS) {
        error_detail(err, "it asks to be left alone for %" PRId64 " seconds", retry.pause_seconds);
        return false;
    }
    int64_t pause =
        retry.pause_seconds ? retry.pause_seconds * 1000 : (int64_t)FIRST_PAUSE_MS << *tries_spent;
    *tries_spent += retry.cost;
    if (*tries_spent >= TRIES)
        return false;
    event_emit(events, retry.pause_seconds || retry.cost > 1 ? EVENT_NOTE : EVENT_STEP,
               "%s; trying again in %.1f s", err->causes[0], (double)pause / 1000);
    os_sleep(pause);
    return true;
}
