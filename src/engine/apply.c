#include "engine/apply.h"

#include "engine/obtain.h"
#include "probe/probe.h"
#include "solve/backend.h"
#include "solve/explain.h"
#include "store/linked_folder.h"
#include "store/loader.h"

void apply_mend(Edit *edit, const Context *context, const Build *build)
{
    Manifest manifest;
    if (store_check(context->arena, context->environment, build, &manifest).count)
        LIST_PUSH(context->arena, &edit->unpack_again, build->name);
}

/* Of a build that stays without having been picked again. */
static const char *kept_note(const Resolver *resolver, const Build *build)
{
    Arena *arena = resolver->context->arena;
    Mismatch mismatch = backend_fit_check(arena, &resolver->input, build);
    if (mismatch.fact)
        return text_format(arena, "%s no longer fits: it %s; `qpkg %s %s` picks again",
                           build_title(arena, build), mismatch.reason,
                           build->registry ? "upgrade" : "install", build->name);
    if (build->registry && wishes_find(resolver->requested, build->name) &&
        backend_leaves_gpu_idle(arena, &resolver->input, build))
        return text_format(arena,
                           "%s does not use the GPU; `qpkg upgrade %s` looks for a CUDA build",
                           build_title(arena, build), build->name);
    return NULL;
}

static void choice_note(const Resolver *resolver, const Decision *decision, Edit *edit)
{
    Arena *arena = resolver->context->arena;
    const Build *chosen = decision->chosen,
                *before = builds_find(resolver->current.builds, decision->name);
    TextList notes =
        chosen == before ? (TextList){0} : explain_choice(arena, &resolver->input, decision);
    if (chosen == before)
        LIST_PUSH(arena, &notes, kept_note(resolver, chosen));
    else if (before && before->registry && chosen->registry &&
             !builds_share_registry(before, chosen))
        LIST_PUSH(arena, &notes,
                  text_format(arena, "%s moves from registry `%s` to `%s`%s", chosen->name,
                              before->registry, chosen->registry,
                              text_equal(before->registry, chosen->registry)
                                  ? ", which has another fingerprint"
                                  : ""));
    FOR_EACH (Text, note, notes)
        if (*note)
            LIST_PUSH(arena, &edit->notes, *note);
}

static bool goal_solve(Resolver *resolver, Edit *edit, Plan *plan, Error *err)
{
    Arena *arena = resolver->context->arena;
    Builds builds;
    if (!resolver_pick(resolver, &builds, err))
        return false;
    FOR_EACH (const Decision, decision, resolver->solution.decisions)
        choice_note(resolver, decision, edit);
    *plan = plan_make(arena, &resolver->current, resolver->input.wishes, builds);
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
    *edit = (Edit){.request = edit->request,
                   .prepare = edit->prepare,
                   .store = edit->store,
                   .bytecode = edit->bytecode};
    *resolver = resolver_make(context, current);
    *report = (Report){0};
    if (!edit->prepare(edit, resolver, err))
        return false;
    const Generation *exact = edit->exact_goal;
    if (exact) {
        report->plan = plan_make(context->arena, current, exact->wishes, exact->builds);
        if (edit->turns_back)
            report->plan.goal.previous = exact->previous;
    } else if (!goal_solve(resolver, edit, &report->plan, err)) {
        return false;
    }
    /* A folder that was kept from an earlier state may have been damaged since. */
    FOR_EACH (const Change, change, report->plan.changes)
        if (change->after && !must_unpack(context, edit, change->after))
            apply_mend(edit, context, change->after);
    FOR_EACH (BuildRef, build, report->plan.goal.builds)
        if (!is_changed(&report->plan, *build) &&
            (must_unpack(context, edit, *build) ||
             text_list_has(edit->assemble_again, (*build)->name)))
            LIST_PUSH(context->arena, &report->restored, *build);
    report->has_new_loader = report->plan.goal.builds.count && current->builds.count == 0 &&
                             context->environment->site_packages;
    return true;
}

/* What an earlier qpkg left works as it is. Only who may write brings it up to date. */
static bool is_outdated_in_form(const Context *context, const Plan *plan)
{
    Builds builds = plan->goal.builds;
    FOR_EACH (BuildRef, build, builds)
        if (linked_folders_lack_library(context->arena, context->environment, builds, *build))
            return true;
    return plan->registries_differ ||
           !loader_suits(context->arena, context->environment, builds.count > 0);
}

static bool has_work(const Context *context, const Edit *edit, const Report *report)
{
    const Plan *plan = &report->plan;
    Error ignored;
    return plan->changes.count || plan->wishes_differ || report->restored.count ||
           edit->turns_back ||
           !linked_folders_suit(context->arena, context->environment, plan->goal.builds) ||
           (plan->goal.builds.count && !loader_is_present(context->arena, context->environment)) ||
           (is_outdated_in_form(context, plan) &&
            probe_may_change(&context->choice, context->environment, &ignored));
}

static bool stage_into(void *store, Archive *archive, Error *err)
{
    return store_stage(store, archive, err);
}

static bool plan_apply(Store *store, const Edit *edit, const Resolver *resolver, const Plan *plan,
                       Error *err)
{
    store->renewed = edit->assemble_again;
    FOR_EACH (BuildRef, build, plan->goal.builds) {
        Manifest manifest;
        if (must_unpack(resolver->context, edit, *build) &&
            !obtain_archive(resolver, *build,
                            (ArchiveConsumer){stage_into, store, .allows_read_ahead = true},
                            &manifest, err))
            return fail_while(err, "could not install %s", build_title(store->arena, *build));
    }
    /* A repair is no new state: a rollback should undo the last real change. */
    bool is_new = plan->changes.count || plan->wishes_differ || edit->turns_back;
    Generation amended = store->current;
    amended.builds = plan->goal.builds;
    return store_commit(store, is_new ? &plan->goal : &amended, edit->bytecode, err);
}

/* A change that was killed after its commit leaves the next nothing to do, but for its tidying. */
static bool tidying_finish(Store *store, void *bytecode, Error *err)
{
    return store_read(store->arena, store->environment, &store->current, err) &&
           (store->current.number == 0 || store_commit(store, &store->current, bytecode, err));
}

typedef struct {
    Edit *edit;
    Resolver *resolver;
    Report *report;
} Planned;

static bool apply_locked(Store *store, void *state, Error *err)
{
    const Planned *planned = state;
    Edit *edit = planned->edit;
    Resolver *resolver = planned->resolver;
    Context *context = resolver->context;
    if (store->is_committed)
        return tidying_finish(store, edit->bytecode, err);
    edit->store = store;
    if (!store_read(store->arena, store->environment, &store->current, err))
        return false;
    bool is_outdated = store->current.number != resolver->current.number;
    if (is_outdated && !report_plan(context, &store->current, edit, resolver, planned->report, err))
        return false;
    if (has_work(context, edit, planned->report))
        return plan_apply(store, edit, resolver, &planned->report->plan, err);
    return !store->is_untidy || tidying_finish(store, edit->bytecode, err);
}

/* Planning takes no lock, so a request that is already met writes nothing. */
static bool plan_and_apply(Context *context, Edit *edit, Report *report, Error *err)
{
    Arena *arena = context->arena;
    Generation current;
    Resolver resolver;
    if (!context_need_environment(context, err) || !context_need_host(context, err))
        return false;
    const Environment *environment = context->environment;
    context_announce_host(context);
    if (!store_read(arena, environment, &current, err))
        return false;
    if (current.builds.count == 0 && !edit->request->is_dry_run)
        bytecode_begin(edit->bytecode, environment);
    bool ok = report_plan(context, &current, edit, &resolver, report, err);
    if (ok && !edit->request->is_dry_run && has_work(context, edit, report)) {
        ok = probe_may_change(&context->choice, environment, err) &&
             store_change(arena, environment, &context->events, apply_locked,
                          &(Planned){edit, &resolver, report}, err);
        edit->store = NULL;
    } else if (!edit->request->is_dry_run && workspaces_exist(arena, environment->store)) {
        Error ignored;
        if (probe_may_change(&context->choice, environment, &ignored))
            store_change(arena, environment, &context->events, tidying_finish, edit->bytecode,
                         &ignored);
    }
    for (size_t i = 0; ok && i < edit->notes.count; i++)
        event_emit(&context->events, EVENT_NOTE, "%s", edit->notes.items[i]);
    return ok;
}

bool apply_edit(Context *context, Edit *edit, Report *report, Error *err)
{
    Bytecode bytecode = {0};
    edit->bytecode = &bytecode;
    bool ok = plan_and_apply(context, edit, report, err);
    edit->bytecode = NULL;
    bytecode_release(&bytecode);
    return ok;
}
