#include "engine/apply.h"

#include "engine/obtain.h"
#include "engine/requires_dist.h"
#include "probe/probe.h"
#include "solve/backend.h"
#include "solve/explain.h"
#include "store/dist_info.h"
#include "store/former_store.h"
#include "store/history.h"
#include "store/known_environments.h"
#include "store/linked_folder.h"
#include "store/loader.h"
#include "store/migrate.h"

/* One call of apply_change. What is held is in the Store, which is passed to what needs it. */
typedef struct {
    /* What is asked: */
    Context *context;
    const ChangeRequest *request;
    EditMaker *make_edit;
    /* What is planned. Each plan replaces both: */
    Edit edit;
    ChangeReport *report;
} Operation;

void edit_verify_build(Edit *edit, const Build *build)
{
    const Context *context = edit->resolver.context;
    Manifest manifest;
    if (store_check(context->arena, context->environment, build, &manifest).count)
        LIST_PUSH(context->arena, &edit->unpack_again, build->name);
}

void edit_note(Edit *edit, const char *format, ...)
{
    Arena *arena = edit->resolver.context->arena;
    va_list arguments;
    va_start(arguments, format);
    LIST_PUSH(arena, &edit->notes, text_format_list(arena, format, arguments));
    va_end(arguments);
}

/* ---- Planning ---- */

/* By name, or by way of a wrapper. */
static bool is_requested(const Resolver *resolver, const Build *build)
{
    Builds chosen = resolver_chosen(resolver);
    FOR_EACH (const Wish, wish, resolver->requested) {
        const Build *named = builds_find(chosen, wish->spec.name);
        if (named == build ||
            builds_find(builds_wrapped_by(resolver->context->arena, chosen, named), build->name))
            return true;
    }
    return false;
}

/* Of a build that stays without having been picked again. */
static void kept_note(Edit *edit, const Build *build)
{
    const Resolver *resolver = &edit->resolver;
    Arena *arena = resolver->context->arena;
    Mismatch mismatch = backend_fit_check(arena, &resolver->input, build);
    if (mismatch.fact)
        edit_note(edit, "%s no longer fits: it %s; `qpkg %s %s` picks again",
                  build_title(arena, build), mismatch.reason,
                  build->registry ? "upgrade" : "install", build->name);
    else if (build->registry && backend_leaves_gpu_idle(arena, &resolver->input, build) &&
             is_requested(resolver, build))
        edit_note(edit, "%s does not use the GPU; `qpkg upgrade %s` looks for a CUDA build",
                  build_title(arena, build), build->name);
}

static void choice_note(Edit *edit, const Decision *decision, const Build *before)
{
    Arena *arena = edit->resolver.context->arena;
    const Build *chosen = decision->chosen;
    text_list_add_all(arena, &edit->notes, explain_choice(arena, &edit->resolver.input, decision));
    if (before && before->registry && chosen->registry && !builds_share_registry(before, chosen))
        edit_note(edit, "%s moves from registry `%s` to `%s`%s", chosen->name, before->registry,
                  chosen->registry,
                  text_equal(before->registry, chosen->registry) ? ", which has another fingerprint"
                                                                 : "");
}

static bool plan_by_solving(Edit *edit, Plan *plan, Error *err)
{
    Resolver *resolver = &edit->resolver;
    Builds builds;
    if (!resolver_pick(resolver, &builds, err))
        return false;
    FOR_EACH (const Decision, decision, resolver->solution.decisions) {
        const Build *before = builds_find(resolver->current.builds, decision->name);
        if (decision->chosen == before)
            kept_note(edit, before);
        else
            choice_note(edit, decision, before);
    }
    *plan = plan_make(resolver->context->arena, &resolver->current, resolver->input.wishes, builds);
    return true;
}

static bool plan_rollback(const Generation *current, Store *store, Plan *plan, Error *err)
{
    Generation previous;
    if (!history_load(store, current->previous, &previous, err))
        return false;
    *plan = plan_make(store->arena, current, previous.wishes, previous.builds);
    plan->goal.previous = previous.previous; /* a further rollback goes on from there */
    return true;
}

/* `locked` is NULL unless this process holds the lock. */
static bool plan_goal(Edit *edit, Store *locked, Plan *plan, Error *err)
{
    Context *context = edit->resolver.context;
    const Generation *current = &edit->resolver.current, *exact = edit->exact_goal;
    if (exact) {
        *plan = plan_make(context->arena, current, exact->wishes, exact->builds);
        return true;
    }
    if (!edit->is_rollback)
        return plan_by_solving(edit, plan, err);
    if (locked)
        return plan_rollback(current, locked, plan, err);
    Store store;
    if (!store_open(context->arena, context->environment, &context->events, &store, err))
        return false;
    bool ok = plan_rollback(current, &store, plan, err);
    store_close(&store);
    return ok;
}

static bool is_changed(const Plan *plan, const Build *build)
{
    FOR_EACH (const Change, change, plan->changes)
        if (change->after == build)
            return true;
    return false;
}

static bool must_unpack(const Edit *edit, const Build *build)
{
    const Context *context = edit->resolver.context;
    return text_list_has(edit->unpack_again, build->name) ||
           !store_has_build(context->arena, context->environment, build);
}

static bool operation_plan(Operation *operation, const Generation *current, Store *locked,
                           Error *err)
{
    Context *context = operation->context;
    Edit *edit = &operation->edit;
    Plan plan;
    *edit = (Edit){.resolver = resolver_make(context, current)};
    if (!operation->make_edit(operation->request, edit, err) ||
        !plan_goal(edit, locked, &plan, err))
        return false;
    /* A folder that was kept from an earlier state may have been damaged since. */
    FOR_EACH (const Change, change, plan.changes)
        if (change->after && !must_unpack(edit, change->after))
            edit_verify_build(edit, change->after);
    Builds restored = {0};
    FOR_EACH (BuildRef, build, plan.goal.builds)
        if (!is_changed(&plan, *build) &&
            (must_unpack(edit, *build) || text_list_has(edit->link_again, (*build)->name)))
            LIST_PUSH(context->arena, &restored, *build);
    bool is_first = plan.goal.builds.count && current->builds.count == 0;
    *operation->report =
        (ChangeReport){plan, restored, is_first && context->environment->site_packages};
    return true;
}

/* What an earlier qpkg left works as it is. Only who may write brings it up to date. */
static bool is_outdated_in_form(const Context *context, const Plan *plan)
{
    Builds builds = plan->goal.builds;
    FOR_EACH (BuildRef, build, builds)
        if (linked_folders_lack_library(context->arena, context->environment, builds, *build))
            return true;
    return plan->registries_differ || former_store_is_live(context->arena, context->environment) ||
           !loader_is_current(context->arena, context->environment, builds.count > 0);
}

/* A repair is no new state: a rollback should undo the last real change. */
static bool is_new_state(const Operation *operation)
{
    const Plan *plan = &operation->report->plan;
    return plan->changes.count || plan->wishes_differ || operation->edit.is_rollback;
}

static bool has_work(const Operation *operation)
{
    const Context *context = operation->context;
    const Plan *plan = &operation->report->plan;
    Error ignored;
    return is_new_state(operation) || operation->report->restored.count ||
           !linked_folders_are_current(context->arena, context->environment, plan->goal.builds) ||
           !dist_infos_are_present(context->arena, context->environment, plan->goal.builds) ||
           (plan->goal.builds.count && !loader_is_present(context->arena, context->environment)) ||
           (is_outdated_in_form(context, plan) &&
            probe_may_change(&context->choice, context->environment, &ignored));
}

/* ---- Applying ---- */

static bool plan_apply(const Operation *operation, Store *store, Error *err)
{
    const Edit *edit = &operation->edit;
    const Generation *goal = &operation->report->plan.goal;
    known_environments_add(store->arena, &operation->context->home, store->environment);
    store->rechecked = edit->link_again;
    /* A folder from an earlier state may link a file that has been changed and replaced since. */
    FOR_EACH (const Change, change, operation->report->plan.changes)
        if (change->after)
            LIST_PUSH(store->arena, &store->rechecked, change->after->name);
    FOR_EACH (BuildRef, build, goal->builds)
        if (must_unpack(edit, *build) && !obtain_staged(&edit->resolver, *build, store, err))
            return fail_while(err, "could not install %s", build_title(store->arena, *build));
    Generation amended = store->current;
    amended.builds = goal->builds;
    return store_commit(store, is_new_state(operation) ? goal : &amended, err);
}

/* For a change that was stopped after its commit. Committing the same state again cleans up. */
static bool cleanup_finish(Store *store, void *ignored, Error *err)
{
    (void)ignored;
    return store_read(store->arena, store->environment, &store->current, err) &&
           (store->current.number == 0 || store_commit(store, &store->current, err));
}

/* Is called again, even after its commit, if a racing change takes its workspace away. */
static bool apply_locked(Store *store, void *state, Error *err)
{
    Operation *operation = state;
    if (store->is_committed)
        return cleanup_finish(store, NULL, err);
    if (!store_read(store->arena, store->environment, &store->current, err))
        return false;
    bool is_outdated = store->current.number != operation->edit.resolver.current.number;
    if (is_outdated && !operation_plan(operation, &store->current, store, err))
        return false;
    if (has_work(operation))
        return plan_apply(operation, store, err);
    return !store->needs_cleanup || cleanup_finish(store, NULL, err);
}

static bool with_lock(Context *context, Store *store, StoreWork *work, void *state, Error *err)
{
    const Environment *environment = context->environment;
    if (!probe_may_change(&context->choice, environment, err))
        return false;
    if (environment->successor) {
        if (!migrate_store(context->arena, environment, &context->events, err))
            return false;
        context->environment = store->environment = environment->successor;
    }
    return store_change(store, work, state, err);
}

/* Planning needs no lock, so a request that is already met writes nothing. */
bool apply_change(Context *context, const ChangeRequest *request, EditMaker *make_edit,
                  ChangeReport *report, Error *err)
{
    Operation operation = {context, request, make_edit, .report = report};
    Generation current;
    Error ignored;
    if (!context_need_environment(context, err) || !context_need_host(context, err))
        return false;
    context_announce_host(context);
    if (!store_read(context->arena, context->environment, &current, err))
        return false;
    Store store = store_make(context->arena, context->environment, &context->events);
    PackageCache cache = package_cache_find(context->arena, &context->home, &context->events);
    store.cache = &cache;
    if (current.builds.count == 0 && !request->is_dry_run)
        loader_prepare(&store);
    bool ok = operation_plan(&operation, &current, NULL, err);
    if (ok && !request->is_dry_run && has_work(&operation))
        ok = with_lock(context, &store, apply_locked, &operation, err);
    else if (!request->is_dry_run && workspaces_exist(context->arena, context->environment->store))
        with_lock(context, &store, cleanup_finish, NULL, &ignored);
    store_release(&store);
    for (size_t i = 0; ok && i < operation.edit.notes.count; i++)
        event_emit(&context->events, EVENT_NOTE, "%s", operation.edit.notes.items[i]);
    if (ok && !request->is_dry_run)
        requires_dist_warn(context, &report->plan);
    return ok;
}
