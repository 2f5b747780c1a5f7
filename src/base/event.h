/* What lower rooms have to tell while they work. The CLI decides how, and whether, it shows. */
#pragma once

#include "base/text.h"

typedef enum {
    EVENT_WARNING,
    EVENT_NOTE,     /* something the user would want to know */
    EVENT_STEP,     /* of interest only with -v */
    EVENT_HOST,     /* `text` sums up the host that builds are picked for */
    EVENT_WAITING,  /* `text` names who holds a lock */
    EVENT_PROGRESS, /* `done` of `total` bytes of `text` have arrived */
} EventKind;

typedef struct {
    EventKind kind;
    const char *text;
    uint64_t done, total;
} Event;

/* A zeroed one, or NULL, listens to nothing. */
typedef struct {
    void (*receive)(void *listener, const Event *event);
    void *listener;
} Events;

void event_emit(const Events *events, EventKind kind, const char *format, ...) PRINTF_LIKE(3);
void event_progress(const Events *events, const char *what, uint64_t done, uint64_t total);
