/* Holds the solver against trying every combination, on small random registries, and against itself
 * with the builds in shards. `test_solver FIRST COUNT` runs other seeds. */
#include "solver_registry.h"

#include <stdlib.h>
#include <string.h>

enum { PACKAGES = 5, VERSIONS = 4, SEEDS = 3000 };

static uint64_t random_state;

static int draw(int below)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (int)((random_state >> 33) % (uint64_t)below);
}

static Text hopper[] = {"90"};
static const Host login_host = {"linux", "x86_64", .torch = "2.5.1", .torch_cuda = "12.4"};

/* ---- With and without shards ---- */

static bool solutions_equal(const Solution *a, const Solution *b)
{
    if (a->outcome != b->outcome || a->decisions.count != b->decisions.count)
        return false;
    for (size_t i = 0; i < a->decisions.count; i++)
        if (a->decisions.items[i].chosen != b->decisions.items[i].chosen)
            return false;
    return true;
}

/* Gives the solution with all builds at hand. */
static Solution solve_each_way(const Host *host, Wishes wishes, Builds kept, Builds builds,
                               const char *seed)
{
    static const size_t shard_sizes[] = {0, 1, 100, 2}, at_hand[] = {0, 0, 0, 3};
    static TestRegistry registry;
    Solution solutions[COUNT_OF(shard_sizes)];
    for (size_t i = 0; i < COUNT_OF(shard_sizes); i++) {
        registry = (TestRegistry){builds, shard_sizes[i], at_hand[i],
                                  .input = solver_input_keeping(&arena, host, wishes, kept)};
        registry.input.omits_causes = i % 2; /* as in a long search, which takes shortcuts */
        EXPECT(test_registry_solve(&registry, &solutions[i]), seed);
        EXPECT(registry.listings <= PACKAGES, seed);
        EXPECT(solutions_equal(&solutions[0], &solutions[i]), seed);
        explanation_check(&registry, &solutions[i], seed);
    }
    return solutions[0];
}

/* ---- Against brute force ---- */

/* Kept apart from the model's types, so that the brute force shares no code with the solver. */
typedef struct {
    int low, high; /* zero for none */
    bool names_prerelease, is_pin;
} Span;

typedef struct {
    bool exists, fits, is_prerelease, is_yanked;
    int module; /* zero for none */
    Span needs[PACKAGES];
    const Build *build;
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

static Span span_draw(const Universe *universe, int package)
{
    int low = draw(2) ? 1 : 1 + draw(VERSIONS);
    if (draw(5) == 0)
        return (Span){low, low, universe->candidates[package][low].is_prerelease, true};
    return (Span){low, draw(2) ? VERSIONS : low + draw(VERSIONS - low + 1), draw(3) == 0, false};
}

static Spec spec_of(int package, Span span)
{
    const char *stage = span.names_prerelease ? "rc1" : "";
    if (span.is_pin)
        return spec_make(text_format(&arena, "p%d==%d%s", package, span.low, stage));
    return spec_make(
        text_format(&arena, "p%d>%d.5%s,<=%d", package, span.low - 1, stage, span.high));
}

static void candidate_draw(Universe *universe, int package, int version)
{
    /* The second lies within the first, and the third beside the second. */
    static const char *const modules[] = {NULL, "m", "m.a", "m.b"};
    Candidate *candidate = &universe->candidates[package][version];
    candidate->exists = draw(8) > 0;
    candidate->fits = draw(8) > 0;
    candidate->module = draw(5) ? 0 : 1 + draw(3);
    Build *build =
        build_make(text_format(&arena, "p%d", package),
                   text_format(&arena, "%d%s", version, candidate->is_prerelease ? "rc1" : ""),
                   candidate->fits ? "linux" : "windows");
    build->yanked = candidate->is_yanked ? "it is wrong" : NULL;
    if (candidate->module)
        LIST_PUSH(&arena, &build->provides.modules, modules[candidate->module]);
    for (int other = 0; other < PACKAGES; other++) {
        if (other != package && draw(3) == 0) {
            candidate->needs[other] = span_draw(universe, other);
            LIST_PUSH(&arena, &build->depends, spec_of(other, candidate->needs[other]));
        }
    }
    candidate->build = build;
}

static void universe_draw(Universe *universe)
{
    memset(universe, 0, sizeof *universe);
    bool has_only_releases = draw(4) == 0;
    for (int package = 0; package < PACKAGES && !has_only_releases; package++) {
        for (int version = 1; version <= VERSIONS; version++) {
            universe->candidates[package][version].is_prerelease = draw(3) == 0;
            universe->candidates[package][version].is_yanked = draw(4) == 0;
        }
    }
    for (int package = 0; package < PACKAGES; package++) {
        for (int version = 1; version <= VERSIONS; version++)
            candidate_draw(universe, package, version);
        if (package == 0 || draw(3) == 0)
            universe->wishes[package] = span_draw(universe, package);
        int kept = 1 + draw(VERSIONS);
        const Candidate *candidate = &universe->candidates[package][kept];
        universe->kept[package] = draw(4) == 0 && candidate->exists && candidate->fits ? kept : 0;
    }
}

static const Candidate *chosen_of(const Universe *universe, const Choice *choice, int package)
{
    return &universe->candidates[package][choice->versions[package]];
}

static bool span_allows(Span span, int version)
{
    return span.low == 0 || (version >= span.low && version <= span.high);
}

static bool modules_collide(int a, int b)
{
    return a && b && (a == b || a == 1 || b == 1);
}

/* By its wish or by any chosen build, or with `is_at_once` by those of earlier wishes alone. */
static bool is_named(const Universe *universe, const Choice *choice, int package, bool is_at_once)
{
    Span named = universe->wishes[package];
    for (int other = 0; other < PACKAGES; other++) {
        if (is_at_once && (other > package || !universe->wishes[other].low))
            continue;
        named.names_prerelease |=
            chosen_of(universe, choice, other)->needs[package].names_prerelease;
        named.is_pin |= chosen_of(universe, choice, other)->needs[package].is_pin;
    }
    const Candidate *chosen = chosen_of(universe, choice, package);
    return choice->versions[package] == universe->kept[package] ||
           ((!chosen->is_prerelease || named.names_prerelease) &&
            (!chosen->is_yanked || named.is_pin));
}

static bool is_all_needed(const Universe *universe, const Choice *choice)
{
    bool is_needed[PACKAGES];
    for (int package = 0; package < PACKAGES; package++)
        is_needed[package] = universe->wishes[package].low;
    for (int round = 0; round < PACKAGES; round++)
        for (int package = 0; package < PACKAGES; package++)
            for (int other = 0; other < PACKAGES && is_needed[package]; other++)
                is_needed[other] |= chosen_of(universe, choice, package)->needs[other].low != 0;
    for (int package = 0; package < PACKAGES; package++)
        if (choice->versions[package] && !is_needed[package])
            return false;
    return true;
}

static bool choice_is_valid(const Universe *universe, const Choice *choice)
{
    for (int package = 0; package < PACKAGES; package++) {
        const Candidate *chosen = chosen_of(universe, choice, package);
        if (!span_allows(universe->wishes[package], choice->versions[package]) ||
            (choice->versions[package] && !(chosen->exists && chosen->fits)))
            return false;
        for (int other = 0; other < PACKAGES; other++)
            if (!span_allows(chosen->needs[other], choice->versions[other]) ||
                (other != package &&
                 modules_collide(chosen->module, chosen_of(universe, choice, other)->module)))
                return false;
        if (!is_named(universe, choice, package, false))
            return false;
    }
    return is_all_needed(universe, choice);
}

/* Of the wished packages in their order: the installed version, then the newest that needs no later
 * package to name it, then the newest that does. */
static int choice_score(const Universe *universe, const Choice *choice)
{
    int score = 0;
    for (int package = 0; package < PACKAGES; package++) {
        int version = choice->versions[package];
        int merit = version == universe->kept[package]          ? 2 * VERSIONS + 1
                    : is_named(universe, choice, package, true) ? VERSIONS + version
                                                                : version;
        if (universe->wishes[package].low)
            score = score * (2 * VERSIONS + 2) + merit;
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

static Solution universe_solve(const Universe *universe, const char *seed)
{
    Wishes wishes = {0};
    Builds kept = {0}, builds = {0};
    for (int package = 0; package < PACKAGES; package++) {
        const Candidate *candidates = universe->candidates[package];
        if (universe->wishes[package].low)
            LIST_PUSH(&arena, &wishes, (Wish){.spec = spec_of(package, universe->wishes[package])});
        if (universe->kept[package])
            LIST_PUSH(&arena, &kept, candidates[universe->kept[package]].build);
        for (int version = VERSIONS; version > 0; version--)
            if (candidates[version].exists)
                LIST_PUSH(&arena, &builds, candidates[version].build);
    }
    return solve_each_way(&cpu_host, wishes, kept, builds, seed);
}

/* So many seeds came to each of these. */
typedef struct {
    uint64_t solved, late_prereleases, late_yanked;
} Tally;

static void late_naming_count(const Decision *decision, Tally *tally)
{
    Naming naming = {0};
    FOR_EACH (const Constraint, constraint, decision->constraints)
        naming = naming_add(naming, &constraint->spec.range);
    if (decision->chosen == decision->kept)
        return;
    tally->late_prereleases +=
        version_is_prerelease(&decision->chosen->version) && !naming.prerelease;
    tally->late_yanked += decision->chosen->yanked && !naming.yanked;
}

static void brute_force_check(const char *seed, Tally *tally)
{
    static Universe universe;
    universe_draw(&universe);
    int best = best_score(&universe);
    Solution solution = universe_solve(&universe, seed);
    if (!EXPECT((solution.outcome == SOLVED) == (best >= 0), seed) || best < 0)
        return;
    Choice choice = {0};
    FOR_EACH (const Decision, decision, solution.decisions) {
        int *version = &choice.versions[decision->name[1] - '0'];
        EXPECT(*version == 0, seed);
        *version = (int)decision->chosen->version.release[0];
        late_naming_count(decision, tally);
    }
    EXPECT(choice_is_valid(&universe, &choice), seed);
    EXPECT(choice_score(&universe, &choice) == best, seed);
    tally->solved++;
}

/* ---- CPU builds, CUDA builds and wrappers, with and without shards ---- */

static const Build *variant_draw(int package, const char *version, int fit_odds, int cuda_odds)
{
    static const char *const toolkits[] = {"11.8", "12.4", "13.0"};
    Build *build = build_make(text_format(&arena, "p%d", package), version,
                              draw(fit_odds) == 0 ? "linux" : "windows");
    if (draw(cuda_odds) == 0)
        code_add(build, toolkits[draw(3)], draw(4) ? ampere : hopper, draw(2));
    else if (draw(2))
        code_add(build, NULL, NULL, false);
    build->yanked = draw(10) ? NULL : "it is wrong";
    for (int other = package + 1; other < 4; other++)
        if (draw(4) == 0)
            LIST_PUSH(&arena, &build->depends,
                      spec_make(text_format(&arena, "p%d<%d", other, 3 + draw(20))));
    return build;
}

static void variants_check(const char *seed)
{
    const Host *const hosts[] = {&cpu_host, &gpu_host, &gpu_host, &login_host};
    Builds builds = {0};
    Wishes wishes = {0};
    for (int package = 0; package < 4; package++) {
        int fit_odds = draw(3) ? 1 + draw(2) : 20, cuda_odds = 1 + draw(8);
        for (int number = draw(3) ? 4 : 16; number > 0; number--) {
            const char *version = text_format(&arena, "%d%s", number, draw(10) ? "" : "rc1");
            for (int count = 1 + draw(3); count > 0; count--) {
                Build *build = (Build *)variant_draw(package, version, fit_odds, cuda_odds);
                build->revision = count;
                LIST_PUSH(&arena, &builds, build);
            }
        }
        const char *range = draw(4) ? "" : text_format(&arena, "==%d", 1 + draw(4));
        if (package == 0 || draw(4) == 0)
            LIST_PUSH(&arena, &wishes,
                      (Wish){spec_make(text_format(&arena, "p%d%s", package, range)),
                             draw(2) ? BACKEND_ANY : (Backend)draw(3)});
    }
    solve_each_way(hosts[draw(COUNT_OF(hosts))], wishes, (Builds){0}, builds, seed);
}

int main(int argc, char **argv)
{
    uint64_t first = argc > 2 ? strtoull(argv[1], NULL, 10) : 0;
    uint64_t count = argc > 2 ? strtoull(argv[2], NULL, 10) : SEEDS;
    Tally tally = {0};
    for (uint64_t number = first; number < first + count; number++) {
        const char *seed = text_format(&arena, "seed %llu", (unsigned long long)number);
        random_state = number * 0x9E3779B97F4A7C15U;
        brute_force_check(seed, &tally);
        if (number % 3 == 0)
            variants_check(seed);
        arena_release(&arena);
    }
    printf("%llu of %llu could be solved; a later choice named %llu pre-releases and %llu yanked "
           "builds\n",
           (unsigned long long)tally.solved, (unsigned long long)count,
           (unsigned long long)tally.late_prereleases, (unsigned long long)tally.late_yanked);
    EXPECT(count < SEEDS ||
               (tally.solved > count / 5 && tally.solved < count * 4 / 5 &&
                tally.late_prereleases > count / 500 && tally.late_yanked > count / 500),
           "the mix of outcomes");
    arena_release(&arena);
    return failures != 0;
}
