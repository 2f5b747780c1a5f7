/* Depth-first, best build first. A dead end names the earlier decisions that caused it, so the
 * search jumps straight back to the latest of them and explanations mention no others. */
#include "solve/solve.h"

#include "solve/backend.h"
#include "solve/rank.h"

enum { TRIAL_LIMIT = 300000, PACKAGE_LIMIT = 1000 };

/* The decisions that caused a dead end, a bit for each. The deepest ones share the last bit, which
 * only costs shortcuts. */
typedef uint64_t ConflictSet;
enum { SHARED_BIT = 63 };

/* A package's candidates, sorted into what could ever be chosen on this host and what could not. */
typedef struct {
    bool is_ready;
    Builds ranked;
    Rejections unfit;
} RankedBuilds;

typedef struct {
    Arena *arena;
    const SolverInput *input;
    FitChecker checker;
    RankedBuilds *ranked; /* one for each of the input's packages */
    Constraints constraints;
    Builds chosen; /* by depth */
    size_t trials;
    Solution solution; /* UNSOLVABLE for as long as the search goes on */
} Solver;

typedef struct {
    ConflictSet conflicts;
    const Decision *decision;
} DeadEnd;

static Candidates *candidates_find(const SolverInput *input, const char *name)
{
    return LIST_FIND(input->packages, Candidates, name, name);
}

Candidates *solver_candidates(Arena *arena, SolverInput *input, const char *name)
{
    Candidates *package = candidates_find(input, name);
    if (package)
        return package;
    LIST_PUSH(arena, &input->packages, (Candidates){.name = name});
    return &input->packages.items[input->packages.count - 1];
}

SolverInput solver_input_keeping(Arena *arena, const Host *host, Wishes wishes, Builds builds)
{
    SolverInput input = {.host = host, .wishes = wishes};
    FOR_EACH (BuildRef, build, builds)
        solver_candidates(arena, &input, (*build)->name)->kept = *build;
    return input;
}

const char *constraint_sentence(Arena *arena, const Constraint *constraint)
{
    const char *spec = spec_text(arena, &constraint->spec);
    if (!constraint->by)
        return text_format(arena, "you asked for %s", spec);
    return text_format(arena, "%s %s needs %s", constraint->by->name, constraint->by->version.text,
                       spec);
}

static ConflictSet bit_at(size_t depth)
{
    return (ConflictSet)1 << (depth < SHARED_BIT ? depth : SHARED_BIT);
}

static ConflictSet bit_of(const Solver *solver, const Build *build)
{
    for (size_t depth = 0; depth < solver->chosen.count; depth++)
        if (solver->chosen.items[depth] == build)
            return bit_at(depth);
    return 0;
}

/* ---- Rejections that hold whatever else is chosen ---- */

/* The builds of an index often share one list of requirements, which is then checked once. */
enum { FIT_CACHE_SIZE = 1021 };

typedef struct {
    const Requirement *needs;
    Mismatch mismatch;
} CachedFit;

/* What holds for all builds of one package. */
typedef struct {
    FitChecker checker;
    Backend backend;
    bool is_backend_own, has_backend; /* asked for this very package; some build is of that kind */
    CachedFit *cache;
    size_t cache_size;
} PackageFilter;

static PackageFilter filter_make(const Solver *solver, const Candidates *package)
{
    const Wish *wish = wishes_find(solver->input->wishes, package->name);
    PackageFilter filter = {solver->checker,
                            backend_asked(solver->arena, solver->input, package->name),
                            .is_backend_own = wish && wish->backend != BACKEND_ANY};
    filter.cache_size = package->builds.count < FIT_CACHE_SIZE ? 1 : FIT_CACHE_SIZE;
    filter.cache = arena_alloc(solver->arena, filter.cache_size, sizeof(CachedFit));
    filter.checker.gpu_promised = filter.backend == BACKEND_CUDA;
    FOR_EACH (BuildRef, build, package->builds)
        filter.has_backend =
            filter.has_backend || (build_cuda(*build) != NULL) == (filter.backend == BACKEND_CUDA);
    return filter;
}

static Rejection reject_for_host(const Solver *solver, const PackageFilter *filter,
                                 const Build *build)
{
    CachedFit *cached = &filter->cache[(uintptr_t)build->needs.items % filter->cache_size];
    if (cached->needs != build->needs.items)
        *cached = (CachedFit){build->needs.items, fit_check(&filter->checker, build)};
    Mismatch mismatch = cached->mismatch;
    if (mismatch.fact)
        return (Rejection){build, mismatch.fact, mismatch.reason, mismatch.is_only_mismatch, NULL};
    /* A package that has only one kind of build may be a mere link to the one that was meant. */
    bool is_bound = filter->has_backend || (filter->is_backend_own && build->depends.count == 0);
    if (is_bound && backend_differs(filter->backend, build))
        return (Rejection){.build = build,
                           .fact = "backend",
                           .reason = build_cuda(build) ? "is a CUDA build; you asked for CPU"
                                                       : "is a CPU build; you asked for CUDA"};
    FOR_EACH (const Rejection, ban, solver->input->banned)
        if (ban->build == build)
            return *ban;
    return (Rejection){0};
}

static const RankedBuilds *ranked_builds_of(Solver *solver, const Candidates *package)
{
    RankedBuilds *list = &solver->ranked[package - solver->input->packages.items];
    if (list->is_ready)
        return list;
    Builds all = rank_sorted(solver->arena, solver->input->host, package->builds);
    PackageFilter filter = filter_make(solver, package);
    FOR_EACH (BuildRef, build, all) {
        Rejection rejection = reject_for_host(solver, &filter, *build);
        if (rejection.fact)
            LIST_PUSH(solver->arena, &list->unfit, rejection);
        else
            LIST_PUSH(solver->arena, &list->ranked, *build);
    }
    list->is_ready = true;
    return list;
}

/* ---- Rejections that follow from other choices ---- */

/* A pre-release or a yanked build must be named by a constraint, or be installed already. */
static Rejection reject_unless_named(const Solver *solver, const Decision *decision,
                                     const Build *build)
{
    const Candidates *package = candidates_find(solver->input, build->name);
    bool may_be_prerelease = package->kept == build, may_be_yanked = package->kept == build;
    FOR_EACH (const Constraint, constraint, decision->constraints) {
        may_be_prerelease = may_be_prerelease || range_names_prerelease(&constraint->spec.range);
        may_be_yanked = may_be_yanked || range_is_pin(&constraint->spec.range);
    }
    if (version_is_prerelease(&build->version) && !may_be_prerelease)
        return (Rejection){build, "version",
                           .reason = "is a pre-release, which is taken only when you name one"};
    if (build->yanked && !may_be_yanked)
        return (Rejection){build, "yanked",
                           .reason = text_format(solver->arena, "was yanked: %s", build->yanked)};
    return (Rejection){0};
}

/* Why the two cannot both be chosen, or NULL. */
static const char *conflict_reason(Arena *arena, const Build *chosen, const Build *build)
{
    const char *shared = provides_overlap(&chosen->provides, &build->provides);
    if (shared)
        return text_format(arena, "provides `%s`, as does %s %s", shared, chosen->name,
                           chosen->version.text);
    FOR_EACH (const Spec, spec, build->depends)
        if (text_equal(spec->name, chosen->name) && !range_contains(&spec->range, &chosen->version))
            return text_format(arena, "needs %s, not %s %s", spec_text(arena, spec), chosen->name,
                               chosen->version.text);
    return NULL;
}

static Rejection reject_for_choices(const Solver *solver, const Decision *decision,
                                    const Build *build, ConflictSet *conflicts)
{
    FOR_EACH (const Constraint, constraint, decision->constraints) {
        if (!range_contains(&constraint->spec.range, &build->version)) {
            *conflicts |= bit_of(solver, constraint->by);
            return (Rejection){build, "version",
                               .reason =
                                   text_format(solver->arena, "is ruled out: %s",
                                               constraint_sentence(solver->arena, constraint))};
        }
    }
    Rejection unnamed = reject_unless_named(solver, decision, build);
    if (unnamed.fact) {
        FOR_EACH (const Constraint, constraint, decision->constraints)
            *conflicts |= bit_of(solver, constraint->by);
        return unnamed;
    }
    FOR_EACH (BuildRef, chosen, solver->chosen) {
        const char *reason = conflict_reason(solver->arena, *chosen, build);
        if (reason) {
            *conflicts |= bit_of(solver, *chosen);
            return (Rejection){build, "depends", .reason = reason};
        }
    }
    return (Rejection){0};
}

/* ---- The search ---- */

static DeadEnd solver_search(Solver *solver);

/* Tries the rest of the search with `build` chosen. False when no other build of this package
 * need be tried: the search has ended, or `*failure` is now a dead end that none would avoid. */
static bool candidate_try(Solver *solver, Decision *decision, const Build *build, DeadEnd *failure)
{
    if (++solver->trials > TRIAL_LIMIT || solver->chosen.count >= PACKAGE_LIMIT) {
        solver->solution.outcome = TOO_HARD;
        return false;
    }
    Rejection rejection = reject_for_choices(solver, decision, build, &failure->conflicts);
    if (!rejection.fact) {
        size_t depth = solver->chosen.count, constraint_count = solver->constraints.count;
        LIST_PUSH(solver->arena, &solver->chosen, build);
        FOR_EACH (const Spec, spec, build->depends)
            LIST_PUSH(solver->arena, &solver->constraints, (Constraint){*spec, build});
        DeadEnd below = solver_search(solver);
        solver->chosen.count = depth;
        solver->constraints.count = constraint_count;
        bool has_ended = solver->solution.outcome != UNSOLVABLE;
        if (has_ended || !(below.conflicts & bit_at(depth))) {
            decision->chosen = has_ended ? build : NULL;
            *failure = below;
            return false;
        }
        failure->conflicts |=
            depth < SHARED_BIT ? below.conflicts & ~bit_at(depth) : below.conflicts;
        const char *reason =
            text_format(solver->arena, "leaves no build of `%s` to choose", below.decision->name);
        rejection = (Rejection){build, "depends", reason, false, below.decision};
    }
    LIST_PUSH(solver->arena, &decision->rejected, rejection);
    return true;
}

static void runner_up_record(Solver *solver, Decision *decision, const Build *build)
{
    ConflictSet unused = 0;
    Rejection rejection = reject_for_choices(solver, decision, build, &unused);
    if (!rejection.fact) {
        const Build *winner = decision->chosen;
        rejection = (Rejection){.build = build, .fact = "outranked"};
        rejection.reason =
            text_format(solver->arena, "fits, but %s %s has %s", winner->version.text,
                        winner->label, rank_advantage(solver->input->host, winner, build));
    }
    LIST_PUSH(solver->arena, &decision->rejected, rejection);
}

static void ranked_builds_try(Solver *solver, Decision *decision, const RankedBuilds *list,
                              DeadEnd *failure)
{
    bool is_open = true;
    FOR_EACH (BuildRef, build, list->ranked) {
        if (is_open)
            is_open = candidate_try(solver, decision, *build, failure);
        else if (solver->solution.outcome == SOLVED)
            runner_up_record(solver, decision, *build);
    }
    FOR_EACH (const Rejection, rejection, list->unfit)
        LIST_PUSH(solver->arena, &decision->rejected, *rejection);
}

/* The first package that has a constraint and no build yet, or NULL. */
static Decision *decision_open(const Solver *solver)
{
    Decision *decision = NULL;
    FOR_EACH (const Constraint, constraint, solver->constraints) {
        if (!decision && !builds_find(solver->chosen, constraint->spec.name)) {
            decision = ARENA_NEW(solver->arena, Decision);
            decision->name = constraint->spec.name;
        }
        if (decision && text_equal(decision->name, constraint->spec.name))
            LIST_PUSH(solver->arena, &decision->constraints, *constraint);
    }
    return decision;
}

static void decision_keep(Solver *solver, const Decision *decision)
{
    Solution *solution = &solver->solution;
    if (!solution->decisions.items) {
        solution->decisions.count = solution->decisions.capacity = solver->chosen.count + 1;
        solution->decisions.items =
            arena_alloc(solver->arena, solution->decisions.count, sizeof(Decision));
    }
    solution->decisions.items[solver->chosen.count] = *decision;
}

static DeadEnd solver_search(Solver *solver)
{
    Decision *decision = decision_open(solver);
    if (!decision) {
        solver->solution.outcome = SOLVED;
        return (DeadEnd){0};
    }
    DeadEnd failure = {bit_of(solver, decision->constraints.items[0].by), decision};
    const Candidates *package = candidates_find(solver->input, decision->name);
    if (!package || !package->kept || candidate_try(solver, decision, package->kept, &failure)) {
        if (package && package->is_listed) {
            ranked_builds_try(solver, decision, ranked_builds_of(solver, package), &failure);
        } else {
            solver->solution.unlisted = decision->name;
            solver->solution.outcome = NEEDS_CANDIDATES;
        }
    }
    if (solver->solution.outcome == SOLVED)
        decision_keep(solver, decision);
    return failure;
}

Solution solve(Arena *arena, const SolverInput *input)
{
    Solver solver = {
        .arena = arena,
        .input = input,
        .checker = fit_checker_make(arena, input->host),
        .ranked = arena_alloc(arena, input->packages.count, sizeof(RankedBuilds)),
        .solution = {.outcome = UNSOLVABLE},
    };
    FOR_EACH (const Wish, wish, input->wishes)
        LIST_PUSH(arena, &solver.constraints, (Constraint){wish->spec, NULL});
    DeadEnd failure = solver_search(&solver);
    solver.solution.dead_end = solver.solution.outcome == UNSOLVABLE ? failure.decision : NULL;
    return solver.solution;
}
