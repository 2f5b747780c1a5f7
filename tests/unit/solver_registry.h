/* A registry in memory for the solver, with its builds at hand or in shards. */
#pragma once

#include "expect.h"
#include "solve/explain.h"
#include "solve/solve.h"

static Arena arena;

static Text one_gpu[] = {"8.6"}, ampere[] = {"80"};
static const Host cpu_host = {.os = "linux", .arch = "x86_64"};
static const Host gpu_host = {"linux", "x86_64", .cuda_driver = "12.4", .gpus = {one_gpu, 1, 1}};

typedef struct {
    Builds builds;     /* of every package, the newest version of each first */
    size_t shard_size; /* the most builds in a shard; zero for no shards */
    size_t at_hand;    /* so many builds of each package stay out of the shards */
    bool shards_fail;
    const char *unreachable; /* a package that cannot be listed */

    SolverInput input;
    size_t listings, reads, loads; /* a load is a read whose builds are kept */
    Error err;
} TestRegistry;

typedef struct {
    TestRegistry *registry;
    Builds builds;
} TestShard;

static bool test_shard_read(void *state, Arena *into, const Shard *shard, Builds *builds,
                            Error *err)
{
    const TestShard *stored = state;
    stored->registry->reads++;
    stored->registry->loads += into == shard->source.arena;
    *builds = stored->builds;
    return !stored->registry->shards_fail || fail_as(err, ERROR_UNREACHABLE, "no shard today");
}

static void shard_finish(TestRegistry *registry, Builds *builds, Shards *shards)
{
    if (builds->count == 0)
        return;
    TestShard *stored = ARENA_NEW(&arena, TestShard);
    *stored = (TestShard){registry, *builds};
    Shard shard = shard_describe(&arena, *builds);
    shard.source = (ShardSource){test_shard_read, stored, &arena};
    LIST_PUSH(&arena, shards, shard);
    *builds = (Builds){0};
}

static bool test_registry_list(void *state, const char *name, Error *err)
{
    TestRegistry *registry = state;
    if (text_equal(name, registry->unreachable))
        return fail_as(err, ERROR_UNREACHABLE, "no index today");
    Builds at_hand = {0}, sharded = {0};
    Shards shards = {0};
    registry->listings++;
    FOR_EACH (BuildRef, build, registry->builds) {
        if (!text_equal((*build)->name, name))
            continue;
        if (sharded.count && (sharded.count == registry->shard_size ||
                              version_compare(&sharded.items[0]->version, &(*build)->version) != 0))
            shard_finish(registry, &sharded, &shards);
        bool is_sharded = registry->shard_size && at_hand.count == registry->at_hand;
        LIST_PUSH(&arena, is_sharded ? &sharded : &at_hand, *build);
    }
    shard_finish(registry, &sharded, &shards);
    candidates_add(&arena, solver_candidates(&arena, &registry->input, name), at_hand, shards);
    return true;
}

static bool test_registry_solve(TestRegistry *registry, Solution *solution)
{
    return solve(&arena, &registry->input, (CandidateSource){test_registry_list, registry},
                 solution, &registry->err);
}

static Spec spec_make(const char *text)
{
    Spec spec = {0};
    EXPECT(spec_parse(&arena, text, &spec, &(Error){0}), text);
    return spec;
}

static Build *build_make(const char *name, const char *version, const char *os)
{
    Build *build = ARENA_NEW(&arena, Build);
    *build = (Build){.name = name, .label = "any"};
    EXPECT(version_parse(&arena, version, &build->version, &(Error){0}), version);
    requirement_set(&arena, &build->needs, (Requirement){"os", .text = os});
    return build;
}

/* `toolkit` is NULL for a CPU build. */
static void code_add(Build *build, const char *toolkit, Text *target, bool is_optional)
{
    requirement_set(&arena, &build->needs, (Requirement){"arch", .text = "x86_64"});
    if (toolkit)
        requirement_set(&arena, &build->needs,
                        (Requirement){"cuda", SHAPE_CUDA,
                                      .cuda = {toolkit, {target, 1, 1}, .optional = is_optional}});
}

static void explanation_check(const TestRegistry *registry, const Solution *solution,
                              const char *seed)
{
    FOR_EACH (const Decision, decision, solution->decisions)
        explain_choice(&arena, &registry->input, decision);
    if (solution->outcome != UNSOLVABLE)
        return;
    Error err;
    explain_dead_end(&arena, registry->input.host, solution->dead_end, &err);
    EXPECT(err.kind == ERROR_NO_BUILD && err.details[0], seed);
}
