/* Holds the solver against trying every combination, on small random registries.
 * `test_solver FIRST COUNT` runs other seeds. */
#include "expect.h"
#include "solve/explain.h"

#include <stdlib.h>
#include <string.h>

enum { PACKAGES = 5, VERSIONS = 4, SEEDS = 4000 };

/* Kept apart from the model's types, so that the brute force shares no code with the solver. */
typedef struct {
    int low, high; /* zero for none */
} Span;

typedef struct {
    bool exists, fits;
    int module; /* zero for none */
    Span needs[PACKAGES];
    Build build;
} Candidate;

typedef struct {
    Candidate candidates[PACKAGES][VERSIONS + 1];
    Span wishes[PACKAGES];
    int kept[PACKAGES];
} Universe;

/* A version for each package, or zero. */
typedef struct {
    int versions[PACKAGES];
} Choice;

static Arena arena;
static uint64_t random_state;
static const Host host = {.os = "linux", .arch = "x86_64"};

static int draw(int below)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (int)((random_state >> 33) % (uint64_t)below);
}

static Span span_draw(void)
{
    int low = draw(2) ? 1 : 1 + draw(VERSIONS);
    return (Span){low, draw(2) ? VERSIONS : low + draw(VERSIONS - low + 1)};
}

static Spec spec_of(int package, Span span)
{
    Spec spec = {0};
    const char *text = text_format(&arena, "p%d>=%d,<=%d", package, span.low, span.high);
    EXPECT(spec_parse(&arena, text, &spec, &(Error){0}), text);
    return spec;
}

static void candidate_draw(Candidate *candidate, int package, int version)
{
    Build *build = &candidate->build;
    candidate->exists = draw(8) > 0;
    candidate->fits = draw(8) > 0;
    candidate->module = draw(6) ? 0 : 1 + draw(2);
    *build = (Build){.name = text_format(&arena, "p%d", package), .label = "any"};
    version_parse(&arena, text_format(&arena, "%d", version), &build->version, &(Error){0});
    requirement_set(&arena, &build->needs,
                    (Requirement){"os", .text = candidate->fits ? "linux" : "windows"});
    if (candidate->module)
        LIST_PUSH(&arena, &build->provides.modules, text_format(&arena, "m%d", candidate->module));
    for (int other = 0; other < PACKAGES; other++) {
        if (other != package && draw(3) == 0) {
            candidate->needs[other] = span_draw();
            LIST_PUSH(&arena, &build->depends, spec_of(other, candidate->needs[other]));
        }
    }
}

static void universe_draw(Universe *universe)
{
    memset(universe, 0, sizeof *universe);
    for (int package = 0; package < PACKAGES; package++) {
        for (int version = 1; version <= VERSIONS; version++)
            candidate_draw(&universe->candidates[package][version], package, version);
        if (package == 0 || draw(3) == 0)
            universe->wishes[package] = span_draw();
        int kept = 1 + draw(VERSIONS);
        const Candidate *candidate = &universe->candidates[package][kept];
        universe->kept[package] = draw(4) == 0 && candidate->exists && candidate->fits ? kept : 0;
    }
}

static bool span_allows(Span span, int version)
{
    return span.low == 0 || (version >= span.low && version <= span.high);
}

static bool choice_is_valid(const Universe *universe, const Choice *choice)
{
    for (int package = 0; package < PACKAGES; package++) {
        const Candidate *chosen = &universe->candidates[package][choice->versions[package]];
        if (!span_allows(universe->wishes[package], choice->versions[package]) ||
            (choice->versions[package] && !(chosen->exists && chosen->fits)))
            return false;
        for (int other = 0; other < PACKAGES; other++) {
            int other_module = universe->candidates[other][choice->versions[other]].module;
            if (!span_allows(chosen->needs[other], choice->versions[other]) ||
                (other != package && chosen->module && chosen->module == other_module))
                return false;
        }
    }
    return true;
}

/* Of the wished packages in their order: the installed version, then the newest. */
static int choice_score(const Universe *universe, const Choice *choice)
{
    int score = 0;
    for (int package = 0; package < PACKAGES; package++) {
        int version = choice->versions[package];
        if (universe->wishes[package].low)
            score = score * (VERSIONS + 2) +
                    (version == universe->kept[package] ? VERSIONS + 1 : version);
    }
    return score;
}

/* -1 when no choice is sound. */
static int best_score(const Universe *universe)
{
    int best = -1;
    for (int code = 0;; code++) {
        Choice choice;
        int rest = code;
        for (int package = 0; package < PACKAGES; package++, rest /= VERSIONS + 1)
            choice.versions[package] = rest % (VERSIONS + 1);
        if (rest)
            return best;
        if (choice_is_valid(universe, &choice) && choice_score(universe, &choice) > best)
            best = choice_score(universe, &choice);
    }
}

/* Lists each package only when the solver asks, as qpkg does. */
static Solution universe_solve(const Universe *universe)
{
    SolverInput input = {.host = &host};
    for (int package = 0; package < PACKAGES; package++) {
        const Build *kept = &universe->candidates[package][universe->kept[package]].build;
        if (universe->wishes[package].low)
            LIST_PUSH(&arena, &input.wishes,
                      (Wish){.spec = spec_of(package, universe->wishes[package])});
        if (universe->kept[package])
            solver_candidates(&arena, &input, kept->name)->kept = kept;
    }
    Solution solution;
    while ((solution = solve(&arena, &input)).outcome == NEEDS_CANDIDATES) {
        Candidates *listed = solver_candidates(&arena, &input, solution.unlisted);
        const Candidate *candidates = universe->candidates[solution.unlisted[1] - '0'];
        listed->is_listed = true;
        for (int version = 1; version <= VERSIONS; version++)
            if (candidates[version].exists)
                LIST_PUSH(&arena, &listed->builds, &candidates[version].build);
    }
    return solution;
}

static void solution_check(const Universe *universe, const Solution *solution, int best,
                           const char *seed)
{
    Choice choice = {0};
    FOR_EACH (const Decision, decision, solution->decisions) {
        int package = decision->name[1] - '0';
        bool is_needed = universe->wishes[package].low;
        for (int other = 0; other < PACKAGES; other++)
            is_needed =
                is_needed || universe->candidates[other][choice.versions[other]].needs[package].low;
        EXPECT(is_needed && choice.versions[package] == 0, seed);
        choice.versions[package] = (int)decision->chosen->version.release[0];
    }
    EXPECT(choice_is_valid(universe, &choice), seed);
    EXPECT(choice_score(universe, &choice) == best, seed);
}

/* Whether it could be solved. */
static bool seed_check(uint64_t number)
{
    static Universe universe;
    const char *seed = text_format(&arena, "seed %llu", (unsigned long long)number);
    random_state = number * 0x9E3779B97F4A7C15U;
    universe_draw(&universe);
    int best = best_score(&universe);
    Solution solution = universe_solve(&universe);
    SolverOutcome expected = best < 0 ? UNSOLVABLE : SOLVED;
    if (EXPECT(solution.outcome == expected, seed) && best >= 0) {
        solution_check(&universe, &solution, best, seed);
    } else if (solution.outcome == UNSOLVABLE) {
        Error err;
        explain_dead_end(&arena, &host, solution.dead_end, &err);
        EXPECT(err.kind == ERROR_NO_BUILD && err.details[0], seed);
    }
    arena_release(&arena);
    return best >= 0;
}

int main(int argc, char **argv)
{
    uint64_t first = argc > 2 ? strtoull(argv[1], NULL, 10) : 0;
    uint64_t count = argc > 2 ? strtoull(argv[2], NULL, 10) : SEEDS, solved = 0;
    for (uint64_t seed = first; seed < first + count; seed++)
        solved += seed_check(seed);
    printf("%llu of %llu could be solved\n", (unsigned long long)solved, (unsigned long long)count);
    EXPECT(count < 100 || (solved > count / 5 && solved < count * 4 / 5), "the mix of outcomes");
    return failures != 0;
}
