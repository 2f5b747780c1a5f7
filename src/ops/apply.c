#include "ops/apply.h"

#include "probe/probe.h"
#include "solve/explain.h"
#include "store/loader.h"

static bool goal_solve(Resolver *resolver, Edit *edit, Plan *plan, Error *err)
{
    Arena *arena = resolver->context->arena;
    if (!resolver_run(resolver, err))
        return false;
    if (resolver->solution.outcome != SOLVED) {
        resolver_explain(resolver, err);
        return false;
    }
    Builds builds = {0};
    FOR_EACH (const Decision, decision, resolver->solution.decisions) {
        LIST_PUSH(arena, &builds, decision->chosen);
        if (decision->chosen == builds_find(resolver->current.builds, decision->name))
            continue;
        TextList notes = explain_choice(arena, &resolver->problem, decision);
        FOR_EACH (Text, note, notes)
            LIST_PUSH(arena, &edit->notes, *note);
    }
    FOR_EACH (Wish, wish, resolver->problem.wishes)
        wish->registry = builds_find(builds, wish->spec.name)->registry;
    *plan = plan_make(arena, &resolver->current, resolver->problem.wishes, builds);
    return true;
}

static bool is_changed(const Plan *plan, const Build *build)
{
    FOR_EACH (const Change, change, plan->changes)
        if (change->after == build)
            return true;
    return false;
}

static bool must_unpack(const Context *context, const Edit *edit, const Build *build)
{
    return text_list_has(edit->unpack_again, build->name) ||
           !store_holds(context->arena, context->environment, build);
}

static bool report_plan(Context *context, const Generation *current, Edit *edit, Resolver *resolver,
                        Report *report, Error *err)
{
    *edit = (Edit){.request = edit->request, .prepare = edit->prepare, .store = edit->store};
    *resolver = resolver_make(context, current);
    *report = (Report){0};
    if (!edit->prepare(edit, resolver, err))
        return false;
    const Generation *exact = edit->exact_goal;
    if (exact) {
        report->plan = plan_make(context->arena, current, exact->wishes, exact->builds);
        report->plan.goal.previous = exact->previous;
    } else if (!goal_solve(resolver, edit, &report->plan, err)) {
        return false;
    }
    FOR_EACH (BuildRef, build, report->plan.goal.builds)
        if (!is_changed(&report->plan, *build) && must_unpack(context, edit, *build))
            LIST_PUSH(context->arena, &report->restored, *build);
    report->has_new_loader = report->plan.goal.builds.count && current->builds.count == 0 &&
                             context->environment->site_packages;
    return true;
}

static bool has_work(const Context *context, const Edit *edit, const Report *report)
{
    const Plan *plan = &report->plan;
    return plan->changes.count || plan->wishes_differ || report->restored.count ||
           edit->exact_goal ||
           (plan->goal.builds.count && !loader_is_current(context->arena, context->environment));
}

static bool stage_into(void *store, Archive *archive, Error *err)
{
    return store_stage(store, archive, err);
}

static bool plan_apply(Store *store, const Edit *edit, const Resolver *resolver, const Plan *plan,
                       Error *err)
{
    FOR_EACH (BuildRef, build, plan->goal.builds) {
        Origin origin;
        Manifest manifest;
        if (must_unpack(resolver->context, edit, *build) &&
            !(resolver_origin(resolver, *build, &origin, err) &&
              sealed_read_archive(store->arena, &origin, *build, (ArchiveUser){stage_into, store},
                                  &manifest, err)))
            return fail_while(err, "could not install %s", build_title(store->arena, *build));
    }
    /* A repair is no new state: a rollback should undo the last real change. */
    bool is_new = plan->changes.count || plan->wishes_differ || edit->exact_goal;
    return store_commit(store, is_new ? &plan->goal : &store->current, err);
}

static bool apply_locked(Store *store, Edit *edit, Resolver *resolver, Report *report, Error *err)
{
    Context *context = resolver->context;
    edit->store = store;
    bool is_outdated = store->current.number != resolver->current.number;
    if (is_outdated && !report_plan(context, &store->current, edit, resolver, report, err))
        return false;
    return !has_work(context, edit, report) ||
           plan_apply(store, edit, resolver, &report->plan, err);
}

/* Planning takes no lock, so a dry run and a request that is already met write nothing. */
bool apply_edit(Context *context, Edit *edit, Report *report, Error *err)
{
    Arena *arena = context->arena;
    Generation current;
    Resolver resolver;
    if (!context_need_environment(context, err) || !context_need_host(context, err))
        return false;
    const Environment *environment = context->environment;
    context_announce_host(context);
    bool ok = store_read(arena, environment, &current, err) &&
              report_plan(context, &current, edit, &resolver, report, err);
    if (ok && !edit->request->is_dry_run && has_work(context, edit, report)) {
        Store store;
        if (!probe_may_change(arena, &context->choice, environment, err) ||
            !store_open(arena, environment, &context->events, &store, err))
            return false;
        ok = apply_locked(&store, edit, &resolver, report, err);
        edit->store = NULL;
        store_close(&store);
    }
    for (size_t i = 0; ok && i < edit->notes.count; i++)
        event_emit(&context->events, EVENT_NOTE, "%s", edit->notes.items[i]);
    return ok;
}
