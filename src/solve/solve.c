/* Depth-first, best build first. A dead end names the earlier choices that caused it, so the search
 * jumps straight back to the latest of them, and explanations mention no others. */
#include "solve/solve.h"

#include "solve/backend.h"
#include "solve/namers.h"
#include "solve/nogood.h"

/* A trial is a build that leads to a dead end. So many checks of a range or a module count as one
 * too, so that the limit bounds the time. */
enum { CHECKS_PER_TRIAL = 100 };

/* Dead ends are recorded for the explanation until they take so much. */
#define RECORDED_SIZE_LIMIT (4 * MIB)

/* The search for one package's build. */
typedef struct {
    Package *package;
    Naming naming;    /* by the constraints that it has so far */
    bool has_unnamed; /* a build was put off for want of that */
    DeadEnd *failure;
} Attempt;

SolverInput solver_input_keeping(Arena *arena, const Host *host, Wishes wishes, Builds builds)
{
    SolverInput input = {.host = host, .wishes = wishes};
    FOR_EACH (BuildRef, build, builds)
        solver_candidates(arena, &input, (*build)->name)->kept = *build;
    input.backends = backends_find(arena, &input);
    return input;
}

/* Always false. */
static bool search_fail(Search *search)
{
    search->state = SEARCH_FAILED;
    return false;
}

static bool limits_check(const Search *search, Error *err)
{
    if (search->depth >= PACKAGE_LIMIT) {
        error_set(err, ERROR_NO_BUILD,
                  "this needs more than the limit of %d packages in an environment", PACKAGE_LIMIT);
        return fail_with_hint(err, "ask for fewer packages, or spread them over environments");
    }
    if (search->trials + search->checks / CHECKS_PER_TRIAL > TRIAL_LIMIT) {
        error_set(err, ERROR_NO_BUILD,
                  "there are too many combinations of versions to try: the limit is %d trials",
                  TRIAL_LIMIT);
        return fail_with_hint(err, "narrow the versions, as in `qpkg install 'NAME>=2'`");
    }
    return true;
}

/* ---- Recording ---- */

static Decision decision_make(Search *search, const Package *package)
{
    Decision decision = {package->name, .kept = package->kept ? package->kept->build : NULL};
    if (package->chosen)
        decision.chosen = package->chosen->build;
    if (!package->chosen || package->chosen != package->kept)
        decision.ranking = package->ranking;
    for (size_t i = 0; i < package->known_count; i++) {
        const Edge *edge = package->constraints.items[i];
        LIST_PUSH(search->arena, &decision.constraints,
                  (Constraint){*edge->spec, edge->by ? edge->by->build : NULL});
    }
    FOR_EACH (const Conflict, conflict, package->conflicts)
        LIST_PUSH(search->arena, &decision.conflicts, *conflict);
    search->recorded_size += sizeof decision + decision.constraints.capacity * sizeof(Constraint) +
                             decision.conflicts.capacity * sizeof(Conflict);
    return decision;
}

static void solution_record(Search *search, Solution *solution)
{
    BuildRef *chosen = arena_alloc(search->arena, search->depth, sizeof(BuildRef));
    for (size_t depth = 0; depth < search->depth; depth++) {
        Decision decision = decision_make(search, search->needed.items[depth]);
        decision.earlier = (Builds){chosen, depth, 0};
        chosen[depth] = decision.chosen;
        LIST_PUSH(search->arena, &solution->decisions, decision);
    }
}

static bool blame_is_empty(const Blame *blame)
{
    for (size_t i = 0; i < COUNT_OF(blame->words); i++)
        if (blame->words[i])
            return false;
    return true;
}

/* ---- The search. A function that tries something is true if the next build is worth a try. If
 * not, the search has ended, or the attempt's failure is one that no other build would avoid. ----
 */

static void search_continue(Search *search, DeadEnd *failure);

static void blame_merge(Blame *blame, const Blame *below, size_t depth)
{
    for (size_t i = 0; i < COUNT_OF(blame->words); i++)
        blame->words[i] |= below->words[i];
    blame->words[depth / 64] &= ~((uint64_t)1 << (depth % 64));
}

static bool is_recording(const Search *search)
{
    return !search->input->omits_causes && search->recorded_size < RECORDED_SIZE_LIMIT;
}

/* The dead end of a package tells of the build that needed it then. So while dead ends are still
 * recorded, another build that needs it is tried, and gets its own. */
static bool is_known_to_fail(Search *search, const Option *option, Conflict *conflict, Blame *blame)
{
    if (nogood_applies(search, &option->nogoods, conflict, blame))
        return true;
    FOR_EACH (const Edge, edge, option->edges)
        if (!is_recording(search) &&
            nogood_applies(search, &edge->package->nogoods, conflict, blame))
            return true;
    return false;
}

static bool option_try(Search *search, Attempt *attempt, Option *option)
{
    if (!limits_check(search, search->err))
        return search_fail(search);
    Blame *blame = &attempt->failure->blame;
    const Option *rival = search_rival(search, option);
    Conflict conflict = {option->build, .rival = rival ? rival->build : NULL};
    blame_add(blame, rival);
    if (!rival && !is_known_to_fail(search, option, &conflict, blame)) {
        DeadEnd below;
        search_choose(search, option);
        search_continue(search, &below);
        if (search->state == SEARCH_SOLVED)
            return false;
        search_undo(search);
        if (search->state != SEARCH_ON || !blame_has(&below.blame, search->depth)) {
            *attempt->failure = below;
            return false;
        }
        search->trials++;
        nogood_learn(search, &option->nogoods, &below);
        blame_merge(blame, &below.blame, search->depth);
        conflict.blocked = below.name;
        conflict.cause = below.decision;
    }
    LIST_PUSH(search->arena, &attempt->package->conflicts, conflict);
    return true;
}

/* The earliest constraint that rules the version out, or NULL. */
static const Edge *edge_against(Search *search, const Package *package, const Version *version)
{
    FOR_EACH (EdgeRef, edge, package->constraints) {
        search->checks++;
        if (!range_contains(&(*edge)->spec->range, version))
            return *edge;
    }
    return NULL;
}

static bool kept_try(Search *search, Attempt *attempt)
{
    Package *package = attempt->package;
    if (!package->kept && !package->ranking) {
        const Candidates *candidates = solver_find(search->input, package->name);
        if (candidates && candidates->kept)
            package->kept = search_option(search, package, candidates->kept);
    }
    if (!package->kept)
        return true;
    const Edge *against = edge_against(search, package, &package->kept->build->version);
    blame_add(&attempt->failure->blame, against ? against->by : NULL);
    return against || option_try(search, attempt, package->kept);
}

/* Whether a later choice could still name what the constraints so far do not. */
static bool may_be_named(Search *search, Attempt *attempt, const Version *version, bool is_yanked)
{
    Package *package = attempt->package;
    Blame *blame = &attempt->failure->blame;
    return (!version_is_prerelease(version) || attempt->naming.prerelease ||
            namers_remain(search, package, NAMED_PRERELEASE, blame)) &&
           (!is_yanked || attempt->naming.yanked ||
            namers_remain(search, package, NAMED_YANKED, blame));
}

/* Those that want naming are put off at first, and are all that is tried after that. */
static bool is_due(Search *search, Attempt *attempt, const Version *version, bool is_yanked)
{
    bool is_unnamed = (version_is_prerelease(version) && !attempt->naming.prerelease) ||
                      (is_yanked && !attempt->naming.yanked);
    attempt->has_unnamed = attempt->has_unnamed || is_unnamed;
    if (!attempt->package->is_provisional)
        return !is_unnamed;
    return is_unnamed && may_be_named(search, attempt, version, is_yanked);
}

/* By what is known of it unread. */
static bool group_is_due(Search *search, Attempt *attempt, const BuildGroup *group)
{
    const Edge *against = edge_against(search, attempt->package, group->of->version);
    blame_add(&attempt->failure->blame, against ? against->by : NULL);
    if (against)
        return false;
    return attempt->package->is_provisional
               ? may_be_named(search, attempt, group->of->version, group->is_yanked)
               : is_due(search, attempt, group->of->version, group->is_yanked);
}

static bool group_try(Search *search, Attempt *attempt, BuildGroup *group, Option ***options)
{
    Package *package = attempt->package;
    search->checks++;
    /* No choice is to blame for ruling out a version of which nothing fits. */
    if (package->ranking->package->shards.count == 0 &&
        !ranking_read(package->ranking, group, search->err))
        return search_fail(search);
    if ((group->is_read && group->fitting.count == 0) || !group_is_due(search, attempt, group))
        return search->state == SEARCH_ON;
    if (!ranking_read(package->ranking, group, search->err))
        return search_fail(search);
    if (!*options)
        *options = arena_alloc(search->arena, group->fitting.count, sizeof(Option *));
    for (size_t i = 0; i < group->fitting.count && search->state == SEARCH_ON; i++) {
        const Build *build = group->fitting.items[i];
        search->checks++;
        if (!is_due(search, attempt, &build->version, build->yanked != NULL))
            continue;
        if (!(*options)[i])
            (*options)[i] = search_option(search, package, build);
        if (!option_try(search, attempt, (*options)[i]))
            return false;
    }
    return search->state == SEARCH_ON;
}

static bool groups_try(Search *search, Attempt *attempt)
{
    const Package *package = attempt->package;
    Ranking *ranking = package->ranking;
    for (size_t i = 0; i < ranking->groups.count; i++)
        if (!group_try(search, attempt, &ranking->groups.items[i], &package->options[i]))
            return false;
    return true;
}

static bool package_rank(Search *search, Package *package)
{
    if (package->ranking)
        return true;
    if (!search_list(search, package, search->err))
        return search_fail(search);
    const Candidates *candidates = solver_find(search->input, package->name);
    package->ranking = ranking_make(search->arena, search->input, &search->checker, candidates);
    package->options =
        arena_alloc(search->arena, package->ranking->groups.count, sizeof(Option **));
    if (candidates->loads_every_shard && !ranking_load_every_shard(package->ranking, search->err))
        return search_fail(search);
    return search->state == SEARCH_ON;
}

static Naming naming_of(Search *search, const Package *package)
{
    Naming naming = {0};
    search->checks += package->constraints.count;
    FOR_EACH (EdgeRef, edge, package->constraints)
        naming = naming_add(naming, &(*edge)->spec->range);
    return naming;
}

static bool package_try(Search *search, Package *package, DeadEnd *failure)
{
    Attempt attempt = {package, naming_of(search, package), .failure = failure};
    package->known_count = package->constraints.count;
    package->conflicts.count = 0;
    package->is_provisional = false;
    if (!kept_try(search, &attempt) || !package_rank(search, package) ||
        !groups_try(search, &attempt))
        return false;
    package->is_provisional = attempt.has_unnamed;
    return !attempt.has_unnamed || groups_try(search, &attempt);
}

/* With each needed package chosen, this is a solution unless a provisional choice is unnamed. */
static void search_finish(Search *search, DeadEnd *failure)
{
    search->checks += search->depth;
    FOR_EACH (PackageRef, package, search->needed) {
        if (!(*package)->is_provisional)
            continue;
        const Build *build = (*package)->chosen->build;
        Attempt attempt = {*package, naming_of(search, *package), .failure = failure};
        if (!may_be_named(search, &attempt, &build->version, build->yanked != NULL)) {
            blame_add(&failure->blame, (*package)->chosen);
            failure->name = (*package)->name;
            return;
        }
    }
    search->state = SEARCH_SOLVED;
}

static void search_continue(Search *search, DeadEnd *failure)
{
    *failure = (DeadEnd){0};
    if (search->depth == search->needed.count) {
        search_finish(search, failure);
        return;
    }
    Package *package = search->needed.items[search->depth];
    /* Settled now, so that the dead ends of the best builds are recorded all the way down. */
    bool is_recorded = is_recording(search);
    failure->name = package->name;
    if (!package_try(search, package, failure))
        return;
    nogood_learn(search, &package->nogoods, failure);
    blame_add(&failure->blame, package->constraints.items[0]->by);
    if (is_recorded || blame_is_empty(&failure->blame)) {
        Decision *decision = ARENA_NEW(search->arena, Decision);
        *decision = decision_make(search, package);
        failure->decision = decision;
    }
}

bool solve(Arena *arena, SolverInput *input, CandidateSource source, Solution *solution, Error *err)
{
    Search search = {arena, input, source, err, .checker = fit_checker_make(arena, input->host)};
    input->backends = backends_find(arena, input);
    FOR_EACH (const Wish, wish, input->wishes) {
        Edge *edge = ARENA_NEW(arena, Edge);
        *edge = (Edge){&wish->spec, search_package(&search, wish->spec.name), NULL};
        search_constrain(&search, edge);
    }
    DeadEnd failure;
    do {
        search.state = SEARCH_ON;
        nogoods_forget(&search);
        search_continue(&search, &failure);
    } while (search.state == SEARCH_STALE);
    if (search.state == SEARCH_ON && search.unreachable) {
        *err = *search.unreachable;
        return false;
    }
    *solution = (Solution){UNSOLVABLE, .dead_end = failure.decision};
    if (search.state == SEARCH_SOLVED) {
        *solution = (Solution){.outcome = SOLVED};
        solution_record(&search, solution);
    }
    return search.state != SEARCH_FAILED;
}
