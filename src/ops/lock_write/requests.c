#include "engine/operand.h"
#include "ops/lock_write/lock_internal.h"

#include <string.h>

static int compare_requests(const void *a, const void *b)
{
    return strcmp(((const Wish *)a)->spec.name, ((const Wish *)b)->spec.name);
}

static bool specs_request(LockWriter *writer, Error *err)
{
    Context *context = writer->context;
    Wishes *requests = &writer->lock->requests;
    FOR_EACH (Text, text, writer->options->specs) {
        Wish wish = {0};
        if (!operand_spec(context->arena, *text, &wish.spec, err))
            return false;
        if (wishes_find(*requests, wish.spec.name))
            return fail_as(err, ERROR_USAGE, "`%s` is asked for twice", wish.spec.name);
        const Wish *earlier = wishes_find(writer->old.lock.requests, wish.spec.name);
        wish.backend = earlier ? earlier->backend : BACKEND_ANY;
        LIST_PUSH(context->arena, requests, wish);
    }
    FOR_EACH (const Wish, earlier, writer->old.lock.requests)
        if (!wishes_find(*requests, earlier->spec.name))
            event_emit(&context->events, EVENT_NOTE, "`%s` is no longer requested",
                       earlier->spec.name);
    return true;
}

static bool known_request(LockWriter *writer, Error *err)
{
    Arena *arena = writer->context->arena;
    Wishes *requests = &writer->lock->requests;
    FOR_EACH (const Wish, wish, writer->old.lock.requests)
        LIST_PUSH(arena, requests, *wish);
    FOR_EACH (const Wish, wish, writer->installed.wishes) {
        const Build *build = builds_find(writer->installed.builds, wish->spec.name);
        if (build && !build->registry)
            event_emit(&writer->context->events, EVENT_WARNING,
                       "%s came as a file, and cannot be locked", build->name);
        else if (!wishes_find(*requests, wish->spec.name))
            LIST_PUSH(arena, requests, *wish);
    }
    if (requests->count)
        return true;
    error_set(err, ERROR_USAGE, "there is nothing to lock");
    return fail_with_hint(err, "name the packages, as in `qpkg lock qtorch-kernels`");
}

bool lock_gather_requests(LockWriter *writer, Error *err)
{
    if (!(writer->options->specs.count ? specs_request : known_request)(writer, err))
        return false;
    FOR_EACH (Wish, wish, writer->lock->requests)
        if (writer->options->backend != BACKEND_ANY)
            wish->backend = writer->options->backend;
    LIST_SORT(&writer->lock->requests, compare_requests);
    return true;
}
