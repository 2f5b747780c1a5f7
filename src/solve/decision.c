#include "solve/decision.h"

#include "solve/rank.h"

const char *constraint_sentence(Arena *arena, const Constraint *constraint)
{
    const char *spec = spec_text(arena, &constraint->spec);
    if (!constraint->by)
        return text_format(arena, "you asked for %s", spec);
    return text_format(arena, "%s %s needs %s", constraint->by->name, constraint->by->version.text,
                       spec);
}

Naming naming_add(Naming naming, const Range *range)
{
    return (Naming){naming.prerelease || range_names_prerelease(range),
                    naming.yanked || range_is_pin(range)};
}

bool decision_had_builds(const Decision *decision)
{
    return decision->kept || !candidates_are_absent(decision->ranking->package);
}

/* ---- Facts ---- */

static const Constraint *constraint_against(const Decision *decision, const Version *version)
{
    FOR_EACH (const Constraint, constraint, decision->constraints)
        if (!range_contains(&constraint->spec.range, version))
            return constraint;
    return NULL;
}

/* What the ranges have against a build, or NULL. */
static const char *range_fact(const Decision *decision, const Build *build)
{
    if (constraint_against(decision, &build->version))
        return "version";
    bool is_prerelease = version_is_prerelease(&build->version);
    if (build == decision->kept || !(is_prerelease || build->yanked))
        return NULL;
    Naming naming = {0};
    FOR_EACH (const Constraint, constraint, decision->constraints)
        naming = naming_add(naming, &constraint->spec.range);
    return is_prerelease && !naming.prerelease ? "version"
           : build->yanked && !naming.yanked   ? "yanked"
                                               : NULL;
}

/* Conflicts are in the order of the builds, so the search starts at the last one found. */
static const Conflict *conflict_find(const Decision *decision, const Build *build, size_t *place)
{
    Conflicts conflicts = decision->conflicts;
    for (size_t i = 0; i < conflicts.count; i++) {
        size_t next = (*place + i) % conflicts.count;
        if (conflicts.items[next].build == build) {
            *place = next;
            return &conflicts.items[next];
        }
    }
    return NULL;
}

typedef struct {
    Arena *arena;
    const Decision *decision;
    size_t conflict_place;
    Rejections fitting, unfit;
} RejectionLists;

static void fitting_add(RejectionLists *lists, const Build *build)
{
    Rejection rejection = {build, .fact = range_fact(lists->decision, build)};
    if (!rejection.fact) {
        rejection.conflict = conflict_find(lists->decision, build, &lists->conflict_place);
        rejection.fact = rejection.conflict ? "depends" : "outranked";
    }
    LIST_PUSH(lists->arena, &lists->fitting, rejection);
}

static void build_add(RejectionLists *lists, const Build *build)
{
    Mismatch mismatch = ranking_check(lists->arena, lists->decision->ranking, build, false);
    if (mismatch.fact)
        LIST_PUSH(lists->arena, &lists->unfit,
                  (Rejection){build, mismatch.fact, .is_only_mismatch = mismatch.is_only_mismatch});
    else if (build != lists->decision->chosen)
        fitting_add(lists, build);
}

static void shard_add(RejectionLists *lists, const Shard *shard)
{
    const Decision *decision = lists->decision;
    Build *build = ARENA_NEW(lists->arena, Build);
    *build = (Build){decision->name, shard->version, "", .yanked = shard->is_yanked ? "" : NULL};
    const Build *chosen = decision->chosen;
    bool is_outranked = chosen && (version_compare(&chosen->version, &shard->version) >= 0 ||
                                   ranking_kind(decision->ranking, chosen) == GROUP_GPU);
    const char *fact = range_fact(decision, build);
    if (!fact)
        fact = ranking_shard_differs(decision->ranking, shard) ? "backend"
               : is_outranked                                  ? "outranked"
                                                               : "unfit";
    LIST_PUSH(lists->arena, &lists->unfit, (Rejection){build, fact, .shard = shard});
}

Rejections decision_rejections(Arena *arena, const Decision *decision)
{
    RejectionLists lists = {arena, .decision = decision};
    if (!decision->ranking)
        return lists.fitting;
    if (decision->kept)
        fitting_add(&lists, decision->kept);
    FOR_EACH (const BuildGroup, group, decision->ranking->groups) {
        Builds builds = ranking_at_hand(arena, decision->ranking, group);
        FOR_EACH (BuildRef, build, builds)
            build_add(&lists, *build);
    }
    FOR_EACH (const VersionBuilds, version, decision->ranking->versions)
        FOR_EACH (const RankedShard, ranked, version->shards)
            if (ranked->shard->builds.count == 0)
                shard_add(&lists, ranked->shard);
    FOR_EACH (const Rejection, rejection, lists.unfit)
        LIST_PUSH(arena, &lists.fitting, *rejection);
    return lists.fitting;
}

/* ---- Reasons ---- */

/* Why the two cannot both be chosen, or NULL. */
static const char *rival_reason(Arena *arena, const Build *chosen, const Build *build)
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

static Rejection runner_up_word(Arena *arena, const Decision *decision, const Build *build)
{
    FOR_EACH (BuildRef, earlier, decision->earlier) {
        const char *reason = rival_reason(arena, *earlier, build);
        if (reason)
            return (Rejection){build, "depends", .reason = reason};
    }
    const Build *winner = decision->chosen;
    if (!winner)
        return (Rejection){build, "unfit", .reason = "is not what its index says of it"};
    return (Rejection){
        build, "outranked",
        .reason = text_format(arena, "fits, but %s %s has %s", winner->version.text, winner->label,
                              rank_advantage(decision->ranking->checker.host, winner, build))};
}

static const char *shard_reason(Arena *arena, const Decision *decision, const Rejection *rejection)
{
    if (text_equal(rejection->fact, "yanked"))
        return text_format(arena, "was yanked (`qpkg why %s` gives the reason)", decision->name);
    if (text_equal(rejection->fact, "backend"))
        return rejection->shard->has_cpu ? "has CPU builds; you asked for CUDA"
                                         : "has CUDA builds; you asked for CPU";
    if (text_equal(rejection->fact, "outranked"))
        return version_compare(&rejection->shard->version, &decision->chosen->version) > 0
                   ? "has no GPU code that this environment will use"
                   : "is outranked";
    return "has no build that fits this machine";
}

static const char *reason_of(Arena *arena, const Decision *decision, const Rejection *rejection)
{
    const Build *build = rejection->build;
    const Conflict *conflict = rejection->conflict;
    if (conflict)
        return conflict->rival
                   ? rival_reason(arena, conflict->rival, build)
                   : text_format(arena, "leaves no build of `%s` to choose", conflict->blocked);
    if (!rejection->shard && build != decision->kept) {
        Mismatch mismatch = ranking_check(arena, decision->ranking, build, true);
        if (mismatch.fact)
            return mismatch.reason;
    }
    const Constraint *against = constraint_against(decision, &build->version);
    if (against)
        return text_format(arena, "is ruled out: %s", constraint_sentence(arena, against));
    if (text_equal(rejection->fact, "version"))
        return "is a pre-release, which is taken only when you name one";
    if (rejection->shard)
        return shard_reason(arena, decision, rejection);
    return text_equal(rejection->fact, "yanked")
               ? text_format(arena, "was yanked: %s", build->yanked)
               : NULL;
}

Rejection rejection_word(Arena *arena, const Decision *decision, Rejection rejection)
{
    rejection.reason = reason_of(arena, decision, &rejection);
    return rejection.reason ? rejection : runner_up_word(arena, decision, rejection.build);
}
