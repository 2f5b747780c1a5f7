#include "base/event.h"

void event_emit(const Events *events, EventKind kind, const char *format, ...)
{
    if (!events || !events->receive)
        return;
    Arena scratch = {0};
    va_list arguments;
    va_start(arguments, format);
    Event event = {.kind = kind, .text = text_format_list(&scratch, format, arguments)};
    va_end(arguments);
    events->receive(events->listener, &event);
    arena_release(&scratch);
}

void event_progress(const Events *events, const char *what, uint64_t done, uint64_t total)
{
    if (events && events->receive)
        events->receive(events->listener, &(Event){EVENT_PROGRESS, what, done, total});
}
