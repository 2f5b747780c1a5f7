/* Depth-first, best build first. A dead end names the earlier decisions that caused it, so the
 * search jumps straight back to the latest of them and explanations mention no others. */
#include "solve/solve.h"

#include "solve/backend.h"
#include "solve/rank.h"

enum { TRIAL_LIMIT = 300000, PACKAGE_LIMIT = 1000 };

/* A bit for each decision. The deepest ones share the last bit, which only costs shortcuts. */
typedef uint64_t Culprits;
enum { SHARED_BIT = 63 };

/* An offer, sorted into what could ever be chosen on this host and what could not. */
typedef struct {
    bool is_ready;
    Builds ranked;
    Rejections unfit;
} Shortlist;

typedef struct {
    Arena *arena;
    const SolverInput *input;
    FitChecker checker;
    Shortlist *shortlists; /* one for each offer */
    Constraints constraints;
    Builds chosen; /* by depth */
    size_t trials;
    bool has_ended; /* with any outcome but UNSOLVABLE */
    Solution solution;
} Search;

typedef struct {
    Culprits culprits;
    const Decision *decision;
} DeadEnd;

Candidates *solver_candidates(Arena *arena, SolverInput *input, const char *name)
{
    FOR_EACH (Candidates, candidates, input->packages)
        if (text_equal(candidates->name, name))
            return candidates;
    LIST_PUSH(arena, &input->packages, (Candidates){.name = name});
    return &input->packages.items[input->packages.count - 1];
}

const char *constraint_sentence(Arena *arena, const Constraint *constraint)
{
    const char *spec = spec_text(arena, &constraint->spec);
    if (!constraint->by)
        return text_format(arena, "you asked for %s", spec);
    return text_format(arena, "%s %s needs %s", constraint->by->name, constraint->by->version.text,
                       spec);
}

static Culprits bit_at(size_t depth)
{
    return (Culprits)1 << (depth < SHARED_BIT ? depth : SHARED_BIT);
}

static Culprits bit_of(const Search *search, const Build *build)
{
    for (size_t depth = 0; depth < search->chosen.count; depth++)
        if (search->chosen.items[depth] == build)
            return bit_at(depth);
    return 0;
}

static const Candidates *candidates_find(const Search *search, const char *name)
{
    FOR_EACH (const Candidates, candidates, search->input->packages)
        if (text_equal(candidates->name, name))
            return candidates;
    return NULL;
}

/* ---- Verdicts that hold whatever else is chosen ---- */

/* The builds of an index often share one list of requirements, which is then checked once. */
enum { CHECKS_REMEMBERED = 1021 };

typedef struct {
    const Requirement *needs;
    Mismatch mismatch;
} Check;

/* What holds for all builds of one offer. */
typedef struct {
    FitChecker checker;
    Backend backend;
    bool is_backend_own, has_backend; /* asked for this very package; some build is of that kind */
    Check *checks;
    size_t check_count;
} Terms;

static Terms terms_of(const Search *search, const Candidates *candidates)
{
    const Wish *wish = wishes_find(search->input->wishes, candidates->name);
    Terms terms = {search->checker, backend_asked(search->arena, search->input, candidates->name),
                   .is_backend_own = wish && wish->backend != BACKEND_ANY};
    terms.check_count = candidates->builds.count < CHECKS_REMEMBERED ? 1 : CHECKS_REMEMBERED;
    terms.checks = arena_alloc(search->arena, terms.check_count, sizeof(Check));
    terms.checker.gpu_promised = terms.backend == BACKEND_CUDA;
    FOR_EACH (BuildRef, build, candidates->builds)
        terms.has_backend = terms.has_backend || !backend_differs(terms.backend, *build);
    return terms;
}

static Rejection judge_alone(const Search *search, const Terms *terms, const Build *build)
{
    Check *check = &terms->checks[(uintptr_t)build->needs.items % terms->check_count];
    if (check->needs != build->needs.items)
        *check = (Check){build->needs.items, fit_check(&terms->checker, build)};
    Mismatch mismatch = check->mismatch;
    if (mismatch.fact)
        return (Rejection){build, mismatch.fact, mismatch.reason, mismatch.is_only_miss, NULL};
    /* A package that has only one kind of build may be a mere link to the one that was meant. */
    bool is_bound = terms->has_backend || (terms->is_backend_own && build->depends.count == 0);
    if (is_bound && backend_differs(terms->backend, build))
        return (Rejection){.build = build,
                           .fact = "backend",
                           .reason = build_cuda(build) ? "is a CUDA build; you asked for CPU"
                                                       : "is a CPU build; you asked for CUDA"};
    FOR_EACH (const Rejection, ban, search->input->banned)
        if (ban->build == build)
            return *ban;
    return (Rejection){0};
}

static const Shortlist *shortlist_of(Search *search, const Candidates *candidates)
{
    Shortlist *list = &search->shortlists[candidates - search->input->packages.items];
    if (list->is_ready)
        return list;
    Builds all = {0};
    FOR_EACH (BuildRef, build, candidates->builds)
        LIST_PUSH(search->arena, &all, *build);
    rank_sort(search->arena, search->input->host, &all);
    Terms terms = terms_of(search, candidates);
    FOR_EACH (BuildRef, build, all) {
        Rejection rejection = judge_alone(search, &terms, *build);
        if (rejection.fact)
            LIST_PUSH(search->arena, &list->unfit, rejection);
        else
            LIST_PUSH(search->arena, &list->ranked, *build);
    }
    list->is_ready = true;
    return list;
}

/* ---- Verdicts that follow from other choices ---- */

/* A pre-release or a yanked build must be named by one of the demands, or be installed already. */
static Rejection judge_by_naming(const Search *search, const Decision *decision, const Build *build)
{
    const Candidates *candidates = candidates_find(search, build->name);
    bool may_be_early = candidates->kept == build, may_be_yanked = candidates->kept == build;
    FOR_EACH (const Constraint, constraint, decision->constraints) {
        may_be_early = may_be_early || range_names_prerelease(&constraint->spec.range);
        may_be_yanked = may_be_yanked || range_is_pin(&constraint->spec.range);
    }
    if (version_is_prerelease(&build->version) && !may_be_early)
        return (Rejection){build, "version",
                           .reason = "is a pre-release, which is taken only when you name one"};
    if (build->yanked && !may_be_yanked)
        return (Rejection){build, "yanked",
                           .reason = text_format(search->arena, "was yanked: %s", build->yanked)};
    return (Rejection){0};
}

static Rejection judge_by_rival(const Search *search, const Build *rival, const Build *build)
{
    Rejection rejection = {.build = build, .fact = "depends"};
    const char *shared = provides_overlap(&rival->provides, &build->provides);
    if (shared) {
        rejection.reason = text_format(search->arena, "provides `%s`, as does %s %s", shared,
                                       rival->name, rival->version.text);
        return rejection;
    }
    FOR_EACH (const Spec, spec, build->depends) {
        if (text_equal(spec->name, rival->name) && !range_contains(&spec->range, &rival->version)) {
            rejection.reason =
                text_format(search->arena, "needs %s, not %s %s", spec_text(search->arena, spec),
                            rival->name, rival->version.text);
            return rejection;
        }
    }
    return (Rejection){0};
}

static Rejection judge_in_company(const Search *search, const Decision *decision,
                                  const Build *build, Culprits *culprits)
{
    FOR_EACH (const Constraint, constraint, decision->constraints) {
        if (!range_contains(&constraint->spec.range, &build->version)) {
            *culprits |= bit_of(search, constraint->by);
            return (Rejection){build, "version",
                               .reason =
                                   text_format(search->arena, "is ruled out: %s",
                                               constraint_sentence(search->arena, constraint))};
        }
    }
    Rejection unnamed = judge_by_naming(search, decision, build);
    if (unnamed.fact) {
        FOR_EACH (const Constraint, constraint, decision->constraints)
            *culprits |= bit_of(search, constraint->by);
        return unnamed;
    }
    FOR_EACH (BuildRef, rival, search->chosen) {
        Rejection rejection = judge_by_rival(search, *rival, build);
        if (rejection.fact) {
            *culprits |= bit_of(search, *rival);
            return rejection;
        }
    }
    return (Rejection){0};
}

/* ---- The search ---- */

static void search_end(Search *search, SolverOutcome outcome)
{
    search->has_ended = true;
    search->solution.outcome = outcome;
}

static DeadEnd search_on(Search *search);

/* Tries the rest of the search with `build` chosen. False when no other build of this package
 * need be tried: the search has ended, or `*failure` is now a dead end that none would avoid. */
static bool candidate_try(Search *search, Decision *decision, const Build *build, DeadEnd *failure)
{
    if (++search->trials > TRIAL_LIMIT || search->chosen.count >= PACKAGE_LIMIT) {
        search_end(search, TOO_HARD);
        return false;
    }
    Rejection rejection = judge_in_company(search, decision, build, &failure->culprits);
    if (!rejection.fact) {
        size_t depth = search->chosen.count, constraint_count = search->constraints.count;
        LIST_PUSH(search->arena, &search->chosen, build);
        FOR_EACH (const Spec, spec, build->depends)
            LIST_PUSH(search->arena, &search->constraints, (Constraint){*spec, build});
        DeadEnd below = search_on(search);
        search->chosen.count = depth;
        search->constraints.count = constraint_count;
        if (search->has_ended || !(below.culprits & bit_at(depth))) {
            decision->chosen = search->has_ended ? build : NULL;
            *failure = below;
            return false;
        }
        failure->culprits |= depth < SHARED_BIT ? below.culprits & ~bit_at(depth) : below.culprits;
        const char *reason =
            text_format(search->arena, "leaves no build of `%s` to choose", below.decision->name);
        rejection = (Rejection){build, "depends", reason, false, below.decision};
    }
    LIST_PUSH(search->arena, &decision->rejected, rejection);
    return true;
}

static void runner_up_record(Search *search, Decision *decision, const Build *build)
{
    Culprits unused = 0;
    Rejection rejection = judge_in_company(search, decision, build, &unused);
    if (!rejection.fact) {
        const Build *winner = decision->chosen;
        rejection = (Rejection){.build = build, .fact = "outranked"};
        rejection.reason =
            text_format(search->arena, "fits, but %s %s has %s", winner->version.text,
                        winner->label, rank_advantage(search->input->host, winner, build));
    }
    LIST_PUSH(search->arena, &decision->rejected, rejection);
}

static void shortlist_try(Search *search, Decision *decision, const Shortlist *list,
                          DeadEnd *failure)
{
    bool is_open = true;
    FOR_EACH (BuildRef, build, list->ranked) {
        if (is_open)
            is_open = candidate_try(search, decision, *build, failure);
        else if (search->has_ended && search->solution.outcome == SOLVED)
            runner_up_record(search, decision, *build);
    }
    FOR_EACH (const Rejection, rejection, list->unfit)
        LIST_PUSH(search->arena, &decision->rejected, *rejection);
}

/* The first package that is in demand and not yet chosen, or NULL. */
static Decision *decision_open(const Search *search)
{
    Decision *decision = NULL;
    FOR_EACH (const Constraint, constraint, search->constraints) {
        if (!decision && !builds_find(search->chosen, constraint->spec.name)) {
            decision = ARENA_NEW(search->arena, Decision);
            decision->name = constraint->spec.name;
        }
        if (decision && text_equal(decision->name, constraint->spec.name))
            LIST_PUSH(search->arena, &decision->constraints, *constraint);
    }
    return decision;
}

static void decision_keep(Search *search, const Decision *decision)
{
    Solution *solution = &search->solution;
    if (!solution->decisions.items) {
        solution->decisions.count = solution->decisions.capacity = search->chosen.count + 1;
        solution->decisions.items =
            arena_alloc(search->arena, solution->decisions.count, sizeof(Decision));
    }
    solution->decisions.items[search->chosen.count] = *decision;
}

static DeadEnd search_on(Search *search)
{
    Decision *decision = decision_open(search);
    if (!decision) {
        search_end(search, SOLVED);
        return (DeadEnd){0};
    }
    DeadEnd failure = {bit_of(search, decision->constraints.items[0].by), decision};
    const Candidates *candidates = candidates_find(search, decision->name);
    if (!candidates || !candidates->kept ||
        candidate_try(search, decision, candidates->kept, &failure)) {
        if (candidates && candidates->is_listed) {
            shortlist_try(search, decision, shortlist_of(search, candidates), &failure);
        } else {
            search->solution.unlisted = decision->name;
            search_end(search, NEEDS_CANDIDATES);
        }
    }
    if (search->has_ended && search->solution.outcome == SOLVED)
        decision_keep(search, decision);
    return failure;
}

Solution solve(Arena *arena, const SolverInput *input)
{
    Search search = {
        .arena = arena,
        .input = input,
        .checker = fit_checker_make(arena, input->host),
        .shortlists = arena_alloc(arena, input->packages.count, sizeof(Shortlist)),
        .solution = {.outcome = UNSOLVABLE},
    };
    FOR_EACH (const Wish, wish, input->wishes)
        LIST_PUSH(arena, &search.constraints, (Constraint){wish->spec, NULL});
    DeadEnd failure = search_on(&search);
    search.solution.dead_end = search.has_ended ? NULL : failure.decision;
    return search.solution;
}
