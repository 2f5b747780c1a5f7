#include "engine/apply.h"
#include "solve/fit.h"
#include "store/history.h"

static bool own_recall(Store *store, int64_t number, Generation *generation, Error *err)
{
    bool is_foreign;
    if (!history_is_foreign(store, &is_foreign, err))
        return false;
    if (!is_foreign)
        return history_load(store, number, generation, err);
    error_set(err, ERROR_OTHER,
              "the state before this one is not known: a copy of this environment has written to "
              "its history");
    return fail_with_hint(err, "install the version that you want, as in `qpkg install NAME==1.0`");
}

static bool previous_recall(Edit *edit, Resolver *resolver, Generation *previous, Error *err)
{
    Context *context = resolver->context;
    if (edit->store)
        return own_recall(edit->store, resolver->current.previous, previous, err);
    Store store;
    if (!store_open(context->arena, context->environment, &context->events, &store, err))
        return false;
    bool ok = own_recall(&store, resolver->current.previous, previous, err);
    store_close(&store);
    return ok;
}

static bool prepare_rollback(Edit *edit, Resolver *resolver, Error *err)
{
    Arena *arena = resolver->context->arena;
    if (resolver->current.previous == 0 && resolver->current.builds.count == 0)
        return fail(err, "there is no change to undo in %s", resolver->context->environment->label);
    Generation *previous = ARENA_NEW(arena, Generation);
    if (!previous_recall(edit, resolver, previous, err))
        return false;
    edit->exact_goal = previous;
    edit->turns_back = true;
    FitChecker checker = fit_checker_make(arena, resolver->context->host);
    FOR_EACH (BuildRef, build, previous->builds) {
        Mismatch mismatch = fit_check(&checker, *build);
        if (mismatch.fact)
            LIST_PUSH(arena, &edit->notes,
                      text_format(arena, "%s %s", build_title(arena, *build), mismatch.reason));
    }
    return true;
}

bool op_rollback(Context *context, const Request *request, Report *report, Error *err)
{
    return apply_edit(context, &(Edit){.request = request, .prepare = prepare_rollback}, report,
                      err);
}
