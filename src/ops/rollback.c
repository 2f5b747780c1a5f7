/* `qpkg rollback`: takes the state before this one as the goal. */
#include "ops/change.h"

#include "solve/fit.h"

static bool rollback_edit(const ChangeRequest *request, Edit *edit, Error *err)
{
    (void)request;
    const Resolver *resolver = &edit->resolver;
    if (resolver->current.previous == 0 && resolver->current.builds.count == 0)
        return fail(err, "there is no change to undo in %s", resolver->context->environment->label);
    edit->is_rollback = true;
    return true;
}

bool op_rollback(Context *context, const ChangeRequest *request, ChangeReport *report, Error *err)
{
    if (!apply_change(context, request, rollback_edit, report, err))
        return false;
    context_find_libraries(context, report->plan.goal.builds);
    FitChecker checker = fit_checker_make(context->arena, context->host);
    FOR_EACH (BuildRef, build, report->plan.goal.builds) {
        Mismatch mismatch = fit_check(&checker, *build);
        if (mismatch.fact)
            event_emit(&context->events, EVENT_NOTE, "%s %s", build_title(context->arena, *build),
                       mismatch.reason);
    }
    return true;
}
