#include "engine/resolver.h"

#include "engine/carried.h"
#include "engine/find.h"
#include "engine/obtain.h"
#include "engine/owner.h"
#include "model/library_pin.h"
#include "probe/probe.h"
#include "solve/backend.h"
#include "solve/explain.h"
#include "store/store.h"

Resolver resolver_make(Context *context, const Generation *current)
{
    context_find_libraries(context, current->builds);
    return (Resolver){context, *current,
                      .input = solver_input_keeping(context->arena, context->host, current->wishes,
                                                    current->builds)};
}

void resolver_add_wishes(Resolver *resolver, Wishes requested)
{
    Wishes wishes = {0};
    FOR_EACH (const Wish, wish, requested) {
        const Wish *earlier = wishes_find(resolver->input.wishes, wish->spec.name);
        Backend backend =
            earlier && wish->backend == BACKEND_ANY ? earlier->backend : wish->backend;
        LIST_PUSH(resolver->context->arena, &wishes, (Wish){wish->spec, backend});
        LIST_PUSH(resolver->context->arena, &resolver->movable, wish->spec.name);
    }
    resolver->requested = requested;
    FOR_EACH (const Wish, wish, resolver->input.wishes)
        if (!wishes_find(requested, wish->spec.name))
            LIST_PUSH(resolver->context->arena, &wishes, *wish);
    resolver->input.wishes = wishes;
    resolver->input.backends = NULL;
}

void resolver_reconsider(Resolver *resolver, const char *name)
{
    solver_candidates(resolver->context->arena, &resolver->input, name)->kept = NULL;
}

void resolver_reconsider_installed(Resolver *resolver, const Build *build)
{
    Context *context = resolver->context;
    Builds wrapped = builds_wrapped_by(context->arena, resolver->current.builds, build);
    resolver_reconsider(resolver, build->name);
    FOR_EACH (BuildRef, other, wrapped)
        if ((*other)->registry && (!context->only_registry || owner_is_named(context, *other)))
            resolver_reconsider(resolver, (*other)->name);
}

void resolver_set_index(Resolver *resolver, const char *name, const Index *index)
{
    Context *context = resolver->context;
    if (index->retired.count)
        LIST_PUSH(context->arena, &resolver->with_retired, *index);
    context_find_libraries(context, index->builds);
    FOR_EACH (const Shard, shard, index->shards)
        FOR_EACH (Text, library, shard->libraries)
            context_find_library(context, *library);
    candidates_add(context->arena, solver_candidates(context->arena, &resolver->input, name),
                   index->builds, index->shards);
}

void resolver_set_candidates(Resolver *resolver, const char *name, Builds builds)
{
    resolver_set_index(resolver, name, &(Index){.builds = builds});
}

static bool candidates_list(void *state, const char *name, Error *err)
{
    Resolver *resolver = state;
    const Build *installed = builds_find(resolver->current.builds, name);
    bool moves = resolver->context->only_registry && text_list_has(resolver->movable, name);
    Index index = {0};
    if (!resolver->has_all_candidates &&
        !find_index(resolver->context, name, moves ? NULL : installed, &index, err))
        return false;
    resolver_set_index(resolver, name, &index);
    return true;
}

static bool manifest_get(const Resolver *resolver, const Build *build, Manifest *manifest,
                         Error *err)
{
    Context *context = resolver->context;
    if (context->environment->store &&
        store_read_manifest(context->arena, context->environment, build, manifest, err))
        return true;
    return obtain_archive(resolver, build, (ArchiveConsumer){0}, manifest, err) ||
           fail_while(err, "could not read %s", build_title(context->arena, build));
}

bool resolver_check_imports(const Resolver *resolver, const Build *build, const char **missing,
                            Error *err)
{
    Context *context = resolver->context;
    Manifest manifest;
    *missing = NULL;
    return !build->imports_from_host || context->skips_import_check ||
           (manifest_get(resolver, build, &manifest, err) &&
            probe_imports(context->arena, context->environment, &manifest.imports, missing, err));
}

/* Bans the first newly chosen build that imports what the host lacks, for the next solve. */
static bool symbols_check(Resolver *resolver, Builds *passed, bool *all_pass, Error *err)
{
    Context *context = resolver->context;
    *all_pass = true;
    if (resolver->has_all_candidates)
        return true;
    FOR_EACH (const Decision, decision, resolver->solution.decisions) {
        const Build *build = decision->chosen;
        bool is_checked = build == builds_find(resolver->current.builds, build->name);
        FOR_EACH (BuildRef, earlier, *passed)
            is_checked = is_checked || *earlier == build;
        if (is_checked)
            continue;
        const char *missing;
        if (!resolver_check_imports(resolver, build, &missing, err))
            return false;
        if (missing) {
            LIST_PUSH(context->arena, &solver_find(&resolver->input, build->name)->banned,
                      (Ban){build, "symbols", missing});
            *all_pass = false;
            return true;
        }
        LIST_PUSH(context->arena, passed, build);
    }
    return true;
}

Builds resolver_chosen(const Resolver *resolver)
{
    Builds chosen = {0};
    FOR_EACH (const Decision, decision, resolver->solution.decisions)
        LIST_PUSH(resolver->context->arena, &chosen, decision->chosen);
    return chosen;
}

static bool is_kept(Resolver *resolver, const Build *build)
{
    return build ==
           solver_candidates(resolver->context->arena, &resolver->input, build->name)->kept;
}

/* Drops each backend that an earlier command named for what a requested wrapper among `builds`
 * wraps, and that this command contradicts. False when there is none. */
static bool earlier_backends_drop(Resolver *resolver, Builds builds)
{
    bool has_dropped = false;
    FOR_EACH (const Wish, wish, resolver->requested) {
        const Build *build = builds_find(builds, wish->spec.name);
        if (!build || resolver->backend == BACKEND_ANY)
            continue;
        Builds wrapped = builds_wrapped_by(resolver->context->arena, builds, build);
        FOR_EACH (Wish, earlier, resolver->input.wishes) {
            if (earlier->backend != BACKEND_ANY && earlier->backend != resolver->backend &&
                builds_find(wrapped, earlier->spec.name)) {
                earlier->backend = BACKEND_ANY;
                has_dropped = true;
            }
        }
    }
    return has_dropped;
}

/* Reconsiders the first kept build that a requested wish needs, and that no longer fits or is not
 * of the backend that the command names. False when there is none. */
static bool stale_reconsider(Resolver *resolver)
{
    Arena *arena = resolver->context->arena;
    Builds chosen = resolver_chosen(resolver);
    FOR_EACH (const Wish, wish, resolver->requested) {
        TextList needed = TEXT_LIST(wish->spec.name);
        for (size_t i = 0; i < needed.count; i++) {
            const Build *build = builds_find(chosen, needed.items[i]);
            if (is_kept(resolver, build) &&
                (backend_differs(wish->backend, build) ||
                 backend_fit_check(arena, &resolver->input, build).fact)) {
                resolver_reconsider(resolver, build->name);
                return true;
            }
            FOR_EACH (const Spec, spec, build->depends)
                text_list_add_once(arena, &needed, spec->name);
        }
    }
    return false;
}

/* Whether the package is a wrapper among `builds`, of no CUDA build and of no CPU build that was
 * asked for. */
static bool wraps_only_cpu(Resolver *resolver, Builds builds, const char *name)
{
    Arena *arena = resolver->context->arena;
    const Build *build = builds_find(builds, name);
    if (!build || !build_is_wrapper(build))
        return false;
    Builds wrapped = builds_wrapped_by(arena, builds, build);
    FOR_EACH (BuildRef, other, wrapped)
        if (build_cuda(*other) ||
            backend_asked(arena, &resolver->input, (*other)->name) == BACKEND_CPU)
            return false;
    return true;
}

/* Bans the first such wrapper for which CUDA was asked. One that is installed so is banned only if
 * this command asks. False when there is none. */
static bool cpu_wrapper_ban(Resolver *resolver)
{
    Builds chosen = resolver_chosen(resolver);
    FOR_EACH (const Wish, wish, resolver->input.wishes) {
        const char *name = wish->spec.name;
        bool is_asked_now =
            resolver->backend == BACKEND_CUDA && wishes_find(resolver->requested, name);
        if (wish->backend != BACKEND_CUDA || !wraps_only_cpu(resolver, chosen, name) ||
            (!is_asked_now && wraps_only_cpu(resolver, resolver->current.builds, name)))
            continue;
        LIST_PUSH(resolver->context->arena, &solver_find(&resolver->input, name)->banned,
                  (Ban){builds_find(chosen, name), "backend",
                        .reason = "depends on no CUDA build; you asked for CUDA"});
        resolver_reconsider(resolver, name);
        return true;
    }
    return false;
}

bool resolver_run(Resolver *resolver, Error *err)
{
    Builds passed = {0};
    earlier_backends_drop(resolver, resolver->current.builds);
    for (bool is_done = false; !is_done;) {
        if (!solve(resolver->context->arena, &resolver->input,
                   (CandidateSource){candidates_list, resolver}, &resolver->solution, err))
            return false;
        if (resolver->solution.outcome == UNSOLVABLE)
            return true;
        if (earlier_backends_drop(resolver, resolver_chosen(resolver)) ||
            stale_reconsider(resolver) || cpu_wrapper_ban(resolver))
            continue;
        if (!symbols_check(resolver, &passed, &is_done, err))
            return false;
    }
    return true;
}

static void retired_explain(const Resolver *resolver, const Decision *dead_end, Error *err)
{
    const Index *index = LIST_FIND(resolver->with_retired, Index, name, dead_end->name);
    for (size_t i = 0; index && i < index->retired.count; i++) {
        const Version *version = &index->retired.items[i].version;
        bool is_wanted = true;
        FOR_EACH (const Constraint, constraint, dead_end->constraints)
            is_wanted = is_wanted && range_contains(&constraint->spec.range, version);
        if (is_wanted) {
            error_detail(err, "its publisher has retired %s %s", index->name, version->text);
            return;
        }
    }
}

void resolver_explain(const Resolver *resolver, Error *err)
{
    const Decision *dead_end = resolver->solution.dead_end;
    if (decision_had_builds(dead_end) || resolver->has_all_candidates)
        explain_dead_end(resolver->context->arena, resolver->input.host, dead_end, err);
    else
        find_fail_absent(resolver->context, dead_end->name, err);
    if (decision_had_builds(dead_end) && !resolver->has_all_candidates)
        carried_advise(resolver->context, &dead_end->constraints.items[0].spec, err);
    retired_explain(resolver, dead_end, err);
    const Build *installed = builds_find(resolver->current.builds, dead_end->name);
    if (installed && !installed->registry)
        error_detail(err,
                     "the `%s` that you have came as a file; where it no longer fits, it has to be "
                     "built again",
                     installed->name);
    if (installed && library_pin_of(resolver->context->arena, installed).name)
        error_detail(err, "%s lets the library compile instead",
                     context_command(resolver->context, text_format(resolver->context->arena,
                                                                    "remove %s", installed->name)));
}

bool resolver_pick(Resolver *resolver, Builds *builds, Error *err)
{
    *builds = (Builds){0};
    if (!resolver_run(resolver, err))
        return false;
    if (resolver->solution.outcome != SOLVED) {
        resolver_explain(resolver, err);
        return false;
    }
    *builds = resolver_chosen(resolver);
    return true;
}
