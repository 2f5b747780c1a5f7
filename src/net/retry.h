/* Whether a failed HTTP request is tried again at the same URL, and after what pause.
 *
 * net/http_transfer.c makes the requests. When it gives up, net/failover.c tries the registry's
 * next location. */
#pragma once

#include "wrap/http.h"

typedef struct {
    int cost;              /* how many tries the failure uses up; 0 when a retry is pointless */
    int64_t pause_seconds; /* that the server asked for, or 0 */
    bool is_amended;       /* the request has changed, and is made again at once */
} Retry;

Retry retry_for_fault(HttpFault fault, int tries_spent);
Retry retry_for_reply(const HttpReply *reply);
/* After the failure in `err`. If another try is due, it waits for that and is true. */
bool retry_wait(Retry retry, int *tries_spent, const Events *events, Error *err);
