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

Builds resolver_chosen(const Resolver *resolver)
{
    Builds chosen = {0};
    FOR_EACH (const Decision, decision, resolver->solution.decisions)
        LIST_PUSH(resolver->context->arena, &chosen, decision->chosen);
    return chosen;
}

/* ---- What is checked of a solution. Each fault changes the input, for another solve ---- */

/* To mend one fault may do away with the next, so the first solves mend one each. Later ones mend
 * all that they find, so that many faults do not take as many solves. */
enum { SINGLE_FAULT_SOLVES = 8 };

typedef struct {
    Resolver *resolver;
    Arena *arena; /* lasts as long as the solution */
    Builds chosen;
    NameTable chosen_by_name;
    bool mends_all, has_mended;
} Review;

static Review review_start(Resolver *resolver, Arena *arena, bool mends_all)
{
    Review review = {resolver, arena, .mends_all = mends_all};
    FOR_EACH (const Decision, decision, resolver->solution.decisions) {
        LIST_PUSH(arena, &review.chosen, decision->chosen);
        *name_table_entry(arena, &review.chosen_by_name, decision->name) = (void *)decision->chosen;
    }
    return review;
}

static bool review_goes_on(const Review *review)
{
    return review->mends_all || !review->has_mended;
}

static void build_ban(Review *review, Ban ban)
{
    Resolver *resolver = review->resolver;
    LIST_PUSH(resolver->context->arena, &solver_find(&resolver->input, ban.build->name)->banned,
              ban);
    review->has_mended = true;
}

/* Drops each backend that an earlier command named for what a requested wrapper among `builds`
 * wraps, and that this command contradicts. False when there is none. */
static bool earlier_backends_drop(Resolver *resolver, Arena *arena, Builds builds)
{
    bool has_dropped = false;
    FOR_EACH (Wish, earlier, resolver->input.wishes) {
        if (resolver->backend == BACKEND_ANY || earlier->backend == BACKEND_ANY ||
            earlier->backend == resolver->backend)
            continue;
        FOR_EACH (const Wish, wish, resolver->requested) {
            const Build *build = builds_find(builds, wish->spec.name);
            if (build && builds_find(builds_wrapped_by(arena, builds, build), earlier->spec.name)) {
                earlier->backend = BACKEND_ANY;
                resolver->input.backends = NULL;
                has_dropped = true;
                break;
            }
        }
    }
    return has_dropped;
}

/* Reconsiders a kept build that the wish needs, and that no longer fits or is not of the backend
 * that the command names. `seen` has those that a wish of the same backend needs. */
static void stale_reconsider(Review *review, const Wish *wish, NameTable *seen)
{
    Resolver *resolver = review->resolver;
    TextList needed = TEXT_LIST(wish->spec.name);
    for (size_t i = 0; i < needed.count && review_goes_on(review); i++) {
        if (!name_table_add(review->arena, seen, needed.items[i]))
            continue;
        const Build *build = name_table_find(&review->chosen_by_name, needed.items[i]);
        if (build == solver_find(&resolver->input, build->name)->kept &&
            (backend_differs(wish->backend, build) ||
             backend_fit_check(review->arena, &resolver->input, build).fact)) {
            resolver_reconsider(resolver, build->name);
            review->has_mended = true;
        }
        FOR_EACH (const Spec, spec, build->depends)
            LIST_PUSH(review->arena, &needed, spec->name);
    }
}

/* Whether the package is a wrapper among `builds`, of no CUDA build and of no CPU build that was
 * asked for. */
static bool wraps_only_cpu(const Review *review, Builds builds, const char *name)
{
    const Build *build = builds_find(builds, name);
    if (!build || !build_is_wrapper(build))
        return false;
    Builds wrapped = builds_wrapped_by(review->arena, builds, build);
    FOR_EACH (BuildRef, other, wrapped)
        if (build_cuda(*other) ||
            backend_asked(review->arena, &review->resolver->input, (*other)->name) == BACKEND_CPU)
            return false;
    return true;
}

/* Bans such a wrapper if CUDA was asked for it. One that is installed so is banned only if this
 * command asks. */
static void cpu_wrapper_ban(Review *review, const Wish *wish)
{
    Resolver *resolver = review->resolver;
    const char *name = wish->spec.name;
    if (wish->backend != BACKEND_CUDA || !wraps_only_cpu(review, review->chosen, name))
        return;
    bool is_asked_now = resolver->backend == BACKEND_CUDA && wishes_find(resolver->requested, name);
    if (!is_asked_now && wraps_only_cpu(review, resolver->current.builds, name))
        return;
    build_ban(review, (Ban){name_table_find(&review->chosen_by_name, name), "backend",
                            "depends on no CUDA build; you asked for CUDA"});
    resolver_reconsider(resolver, name);
}

/* Bans a newly chosen build that imports what the host lacks. `passed` has the last build of each
 * package that did not. */
static bool symbols_check(Review *review, NameTable *passed, Error *err)
{
    Resolver *resolver = review->resolver;
    for (size_t i = 0; i < review->chosen.count && review_goes_on(review); i++) {
        const Build *build = review->chosen.items[i];
        const char *missing;
        if (!build->imports_from_host || build == name_table_find(passed, build->name) ||
            build == builds_find(resolver->current.builds, build->name))
            continue;
        if (!resolver_check_imports(resolver, build, &missing, err))
            return false;
        if (missing)
            build_ban(review, (Ban){build, "symbols", missing});
        else
            *name_table_entry(resolver->context->arena, passed, build->name) = (void *)build;
    }
    return true;
}

static bool solution_review(Review *review, NameTable *passed, Error *err)
{
    Resolver *resolver = review->resolver;
    review->has_mended = earlier_backends_drop(resolver, review->arena, review->chosen);
    if (review->has_mended)
        return true;
    NameTable seen[BACKEND_CUDA + 1] = {0};
    FOR_EACH (const Wish, wish, resolver->requested)
        stale_reconsider(review, wish, &seen[wish->backend]);
    if (review->has_mended)
        return true;
    FOR_EACH (const Wish, wish, resolver->input.wishes)
        if (review_goes_on(review))
            cpu_wrapper_ban(review, wish);
    return review->has_mended || resolver->has_all_candidates || symbols_check(review, passed, err);
}

typedef struct {
    size_t count;
    NameTable passed;
    bool is_settled; /* the last solution stands */
} Solves;

static bool solve_and_review(Resolver *resolver, Arena *arena, Solves *solves, Error *err)
{
    if (!solve(arena, &resolver->input, (CandidateSource){candidates_list, resolver},
               &resolver->solution, err))
        return false;
    Review review = review_start(resolver, arena, ++solves->count > SINGLE_FAULT_SOLVES);
    bool ok =
        resolver->solution.outcome == UNSOLVABLE || solution_review(&review, &solves->passed, err);
    solves->is_settled = !review.has_mended;
    return ok;
}

/* Mends the input until its solution stands, and keeps no solution. */
static bool input_settle(Resolver *resolver, Solves *solves, Error *err)
{
    bool ok = true;
    resolver->input.omits_causes = true;
    while (ok && !solves->is_settled) {
        Arena scratch = {0};
        ok = solve_and_review(resolver, &scratch, solves, err);
        resolver->solution = (Solution){.outcome = UNSOLVABLE};
        resolver->input.backends = NULL;
        arena_release(&scratch);
    }
    resolver->input.omits_causes = false;
    return ok;
}

bool resolver_run(Resolver *resolver, Error *err)
{
    Arena *arena = resolver->context->arena;
    Solves solves = {0};
    earlier_backends_drop(resolver, arena, resolver->current.builds);
    while (!solves.is_settled)
        if ((solves.count && !input_settle(resolver, &solves, err)) ||
            !solve_and_review(resolver, arena, &solves, err))
            return false;
    return true;
}

/* ---- The outcome ---- */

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
    if (dead_end->conflicts.count && dead_end->conflicts.items[0].cause)
        retired_explain(resolver, dead_end->conflicts.items[0].cause, err);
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
