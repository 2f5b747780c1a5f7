#include "solve/ranking.h"

#include "solve/backend.h"
#include "solve/rank.h"

/* After so many groups in vain, which serve to explain, a shard is kept only if a build fits. */
enum { GROUPS_KEPT_IN_VAIN = 8 };

/* ---- Versions ---- */

static int compare_newest_first(const void *a, const void *b)
{
    return version_compare(((const VersionBuilds *)b)->version,
                           ((const VersionBuilds *)a)->version);
}

/* One for each run of builds of a version, and one for each shard. They borrow their builds. */
static void versions_collect(Ranking *ranking)
{
    VersionBuilds *run = NULL;
    FOR_EACH (BuildRef, build, ranking->package->builds) {
        if (!run || version_compare(run->version, &(*build)->version) != 0) {
            LIST_PUSH(ranking->arena, &ranking->versions,
                      (VersionBuilds){&(*build)->version, .builds = {.items = build}});
            run = &ranking->versions.items[ranking->versions.count - 1];
        }
        run->builds.count++;
    }
    FOR_EACH (ShardRef, shard, ranking->package->shards) {
        VersionBuilds sharded = {.version = &(*shard)->version};
        LIST_PUSH(ranking->arena, &sharded.shards, (RankedShard){.shard = *shard});
        LIST_PUSH(ranking->arena, &ranking->versions, sharded);
    }
    LIST_SORT(&ranking->versions, compare_newest_first);
}

static void versions_merge(Ranking *ranking)
{
    size_t count = 0;
    FOR_EACH (const VersionBuilds, part, ranking->versions) {
        VersionBuilds *last = count ? &ranking->versions.items[count - 1] : NULL;
        if (!last || version_compare(last->version, part->version) != 0) {
            ranking->versions.items[count++] = *part;
            continue;
        }
        FOR_EACH (BuildRef, build, part->builds)
            LIST_PUSH(ranking->arena, &last->builds, *build);
        FOR_EACH (const RankedShard, shard, part->shards)
            LIST_PUSH(ranking->arena, &last->shards, *shard);
    }
    ranking->versions.count = count;
}

/* ---- Kinds ---- */

static bool shard_has_toolkit(const Ranking *ranking, const Shard *shard, bool is_used)
{
    FOR_EACH (Text, toolkit, shard->cuda)
        if (rank_uses_toolkit(ranking->checker.host, *toolkit) == is_used)
            return true;
    return false;
}

static bool version_uses_gpu(const Ranking *ranking, const VersionBuilds *version)
{
    FOR_EACH (BuildRef, build, version->builds)
        if (rank_uses_gpu(ranking->checker.host, *build))
            return true;
    FOR_EACH (const RankedShard, ranked, version->shards)
        if (shard_has_toolkit(ranking, ranked->shard, true))
            return true;
    return false;
}

static void former_depends_add(Ranking *ranking, Builds builds)
{
    FOR_EACH (BuildRef, build, builds)
        if (build_cuda(*build))
            FOR_EACH (const Spec, spec, (*build)->depends)
                text_list_add_once(ranking->arena, &ranking->former_depends, spec->name);
}

static void former_depends_find(Ranking *ranking)
{
    ranking->former_depends.count = 0;
    former_depends_add(ranking, ranking->last_gpu->builds);
    FOR_EACH (const RankedShard, ranked, ranking->last_gpu->shards) {
        const Shard *shard = ranked->shard;
        former_depends_add(ranking, shard->builds);
        if (shard->cuda.count && shard->builds.count == 0)
            FOR_EACH (Text, name, shard->depends)
                text_list_add_once(ranking->arena, &ranking->former_depends, *name);
    }
}

static bool former_depends_load(Ranking *ranking, Error *err)
{
    FOR_EACH (const RankedShard, ranked, ranking->last_gpu->shards)
        if (ranked->shard->cuda.count && !shard_load(ranked->shard, err))
            return false;
    former_depends_find(ranking);
    return true;
}

static bool is_after_gpu(const Ranking *ranking, const Version *version)
{
    return ranking->last_gpu && version_compare(version, ranking->last_gpu->version) > 0;
}

static bool is_late_wrapper(const Ranking *ranking, const Build *build)
{
    return is_after_gpu(ranking, &build->version) && build_is_wrapper(build);
}

GroupKind ranking_kind(const Ranking *ranking, const Build *build)
{
    if (build_cuda(build))
        return rank_uses_gpu(ranking->checker.host, build) ? GROUP_GPU : GROUP_IDLE;
    if (is_late_wrapper(ranking, build))
        FOR_EACH (const Spec, spec, build->depends)
            if (!text_list_has(ranking->former_depends, spec->name))
                return GROUP_GPU;
    return GROUP_CPU;
}

/* Whatever `former_depends` turns out to be. */
static bool build_may_be(const Ranking *ranking, const Build *build, GroupKind kind)
{
    return kind == ranking_kind(ranking, build) ||
           (kind == GROUP_GPU && is_late_wrapper(ranking, build));
}

static bool shard_may_hold(const Ranking *ranking, const Shard *shard, GroupKind kind)
{
    if (kind == GROUP_CPU)
        return shard->has_cpu;
    bool may_wrap =
        shard->has_cpu && shard->depends.count && is_after_gpu(ranking, &shard->version);
    return shard_has_toolkit(ranking, shard, kind == GROUP_GPU) || (kind == GROUP_GPU && may_wrap);
}

/* ---- Groups ---- */

static void group_add(Ranking *ranking, VersionBuilds *version, GroupKind kind)
{
    size_t count = 0, yanked_count = 0;
    FOR_EACH (BuildRef, build, version->builds) {
        if (build_may_be(ranking, *build, kind)) {
            count++;
            yanked_count += (*build)->yanked != NULL;
        }
    }
    FOR_EACH (const RankedShard, ranked, version->shards) {
        if (shard_may_hold(ranking, ranked->shard, kind)) {
            count++;
            yanked_count += ranked->shard->is_yanked;
        }
    }
    if (count)
        LIST_PUSH(ranking->arena, &ranking->groups,
                  (BuildGroup){version, kind, .is_yanked = yanked_count == count});
}

static bool has_backend(const Candidates *package, Backend backend)
{
    FOR_EACH (BuildRef, build, package->builds)
        if ((build_cuda(*build) != NULL) == (backend == BACKEND_CUDA))
            return true;
    FOR_EACH (ShardRef, shard, package->shards)
        if (backend == BACKEND_CUDA ? (*shard)->cuda.count > 0 : (*shard)->has_cpu)
            return true;
    return false;
}

Ranking *ranking_make(Arena *arena, const SolverInput *input, const FitChecker *checker,
                      const Candidates *package)
{
    Ranking *ranking = ARENA_NEW(arena, Ranking);
    Backend backend = backend_asked(arena, input, package->name);
    const Wish *wish = backend == BACKEND_ANY ? NULL : wishes_find(input->wishes, package->name);
    *ranking = (Ranking){arena,
                         package,
                         *checker,
                         backend,
                         .is_backend_own = wish && wish->backend != BACKEND_ANY,
                         .has_backend = has_backend(package, backend)};
    ranking->checker.gpu_promised = backend == BACKEND_CUDA;
    versions_collect(ranking);
    versions_merge(ranking);
    FOR_EACH (const VersionBuilds, version, ranking->versions)
        if (!ranking->last_gpu && version_uses_gpu(ranking, version))
            ranking->last_gpu = version;
    if (ranking->last_gpu) {
        former_depends_find(ranking);
        FOR_EACH (VersionBuilds, version, ranking->versions)
            group_add(ranking, version, GROUP_GPU);
    }
    FOR_EACH (VersionBuilds, version, ranking->versions) {
        group_add(ranking, version, GROUP_CPU);
        group_add(ranking, version, GROUP_IDLE);
    }
    return ranking;
}

/* ---- Rejections that hold whatever else is chosen ---- */

Mismatch ranking_check(Arena *arena, const Ranking *ranking, const Build *build, bool with_reason)
{
    FitChecker checker = ranking->checker;
    checker.arena = arena;
    checker.omits_reasons = !with_reason;
    Mismatch mismatch = fit_check(&checker, build);
    if (mismatch.fact)
        return mismatch;
    /* A package that has only one kind of build may be a mere link to the one that was meant. */
    bool is_bound = ranking->has_backend || (ranking->is_backend_own && build->depends.count == 0);
    if (is_bound && backend_differs(ranking->backend, build))
        return (Mismatch){"backend", .reason = build_cuda(build)
                                                   ? "is a CUDA build; you asked for CPU"
                                                   : "is a CPU build; you asked for CUDA"};
    FOR_EACH (const Ban, ban, ranking->package->banned)
        if (ban->build == build)
            return (Mismatch){ban->fact, .reason = ban->reason};
    return (Mismatch){0};
}

bool ranking_shard_differs(const Ranking *ranking, const Shard *shard)
{
    bool is_bound = ranking->has_backend || (ranking->is_backend_own && shard->depends.count == 0);
    if (ranking->backend == BACKEND_CPU)
        return is_bound && !shard->has_cpu;
    return ranking->backend == BACKEND_CUDA && is_bound && shard->cuda.count == 0 &&
           shard->depends.count == 0;
}

/* Whether each of its CUDA builds needs a GPU or a driver that the host lacks. */
static bool cuda_cannot_run(const FitChecker *checker, const Shard *shard)
{
    const Host *host = checker->host;
    if (host->gpus.count == 0)
        return !shard->has_optional_cuda && !checker->gpu_promised;
    FOR_EACH (Text, toolkit, shard->cuda)
        if (host->cuda_driver && numbers_part(host->cuda_driver, 0) >= numbers_part(*toolkit, 0))
            return false;
    return true;
}

/* By what the shard says of itself. */
static bool shard_may_serve(const Ranking *ranking, const Shard *shard, GroupKind kind)
{
    if (!shard_may_hold(ranking, shard, kind) || ranking_shard_differs(ranking, shard))
        return false;
    if (kind == GROUP_CPU)
        return ranking->backend != BACKEND_CUDA || !ranking->has_backend || shard->depends.count;
    if (kind == GROUP_GPU && is_after_gpu(ranking, &shard->version))
        return true;
    /* The first such shard is loaded all the same, to explain. */
    bool is_useless = ranking->groups_in_vain && cuda_cannot_run(&ranking->checker, shard);
    return !is_useless && (ranking->backend != BACKEND_CPU || !ranking->has_backend);
}

/* ---- Reading ---- */

/* Reads the shard without keeping it. */
static bool shard_scan(const Ranking *ranking, RankedShard *ranked, Error *err)
{
    Arena scratch = {0};
    Builds builds;
    ranked->is_scanned = shard_read(&scratch, ranked->shard, &builds, err);
    for (size_t i = 0; ranked->is_scanned && i < builds.count; i++)
        if (!ranking_check(&scratch, ranking, builds.items[i], false).fact)
            for (GroupKind kind = 0; kind < GROUP_KINDS; kind++)
                ranked->has_fit[kind] |= build_may_be(ranking, builds.items[i], kind);
    arena_release(&scratch);
    return ranked->is_scanned;
}

static bool group_load(const Ranking *ranking, const BuildGroup *group, bool *has_loaded,
                       Error *err)
{
    FOR_EACH (RankedShard, ranked, group->of->shards) {
        if (!shard_may_serve(ranking, ranked->shard, group->kind))
            continue;
        if (ranking->groups_in_vain >= GROUPS_KEPT_IN_VAIN && !ranked->is_scanned &&
            !shard_scan(ranking, ranked, err))
            return false;
        if (ranked->is_scanned && !ranked->has_fit[group->kind])
            continue;
        if (!shard_load(ranked->shard, err))
            return false;
        *has_loaded = true;
    }
    return true;
}

static Builds version_at_hand(Arena *arena, const VersionBuilds *version)
{
    Builds builds = {version->builds.items, version->builds.count, 0};
    FOR_EACH (const RankedShard, ranked, version->shards)
        FOR_EACH (BuildRef, build, ranked->shard->builds)
            LIST_PUSH(arena, &builds, *build);
    return builds;
}

static bool fitting_find(Arena *scratch, Ranking *ranking, BuildGroup *group, Error *err)
{
    Builds builds = version_at_hand(scratch, group->of);
    group->fitting.count = 0;
    FOR_EACH (BuildRef, build, builds) {
        if (!build_may_be(ranking, *build, group->kind) ||
            ranking_check(scratch, ranking, *build, false).fact)
            continue;
        bool is_in_doubt =
            is_late_wrapper(ranking, *build) && ranking_kind(ranking, *build) != GROUP_GPU;
        if (is_in_doubt && !former_depends_load(ranking, err))
            return false;
        if (ranking_kind(ranking, *build) == group->kind)
            LIST_PUSH(ranking->arena, &group->fitting, *build);
    }
    rank_sort(ranking->checker.host, &group->fitting);
    return true;
}

bool ranking_read(Ranking *ranking, BuildGroup *group, Error *err)
{
    if (group->is_read)
        return true;
    Arena scratch = {0};
    bool has_loaded = false;
    group->is_read =
        group_load(ranking, group, &has_loaded, err) && fitting_find(&scratch, ranking, group, err);
    ranking->groups_in_vain += has_loaded && group->fitting.count == 0;
    arena_release(&scratch);
    return group->is_read;
}

bool ranking_load_every_shard(Ranking *ranking, Error *err)
{
    FOR_EACH (ShardRef, shard, ranking->package->shards)
        if (!shard_load(*shard, err))
            return false;
    return !ranking->last_gpu || former_depends_load(ranking, err);
}

Builds ranking_at_hand(Arena *arena, const Ranking *ranking, const BuildGroup *group)
{
    Builds all = version_at_hand(arena, group->of), builds = {0};
    FOR_EACH (BuildRef, build, all)
        if (ranking_kind(ranking, *build) == group->kind)
            LIST_PUSH(arena, &builds, *build);
    rank_sort(ranking->checker.host, &builds);
    return builds;
}
