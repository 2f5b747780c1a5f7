/* An index, its shards and the catalogue. What an index holds goes on to the solver. */
#include "format/catalogue.h"
#include "format/entry.h"
#include "format/index_edit.h"
#include "fuzz.h"
#include "solve/explain.h"

static Text processor[] = {"avx2"}, gpus[] = {"8.6", "9.0"};

static const Host hosts[] = {
    {.os = "linux",
     .arch = "x86_64",
     .cpu = {processor, 1, 1},
     .python_abi = "cp311",
     .torch = "2.5.1+cu124",
     .glibc = "2.35",
     .torch_cxx11_abi = FLAG_TRUE,
     .torch_cuda = "12.4",
     .cuda_driver = "12.4",
     .gpus = {gpus, 2, 2}},
    {.os = "windows", .arch = "x86", .nif = "2.16", .msvc_runtime = "14.38"},
};

typedef struct {
    Arena *arena;
    const Index *index;
    SolverInput *input;
} IndexSource;

/* Each of the first few names stands for the same builds. */
static bool renamed_list(void *state, const char *name, Error *err)
{
    const IndexSource *source = state;
    Builds builds = {0};
    if (source->input->packages.count >= 4)
        return fail(err, "too many names");
    FOR_EACH (BuildRef, build, source->index->builds) {
        Build *renamed = ARENA_NEW(source->arena, Build);
        *renamed = **build;
        renamed->name = name;
        LIST_PUSH(source->arena, &builds, renamed);
    }
    candidates_add(source->arena, solver_candidates(source->arena, source->input, name), builds,
                   (Shards){0});
    return true;
}

static void builds_solve(Arena *arena, const Index *index, const Host *host)
{
    SolverInput problem = {.host = host};
    LIST_PUSH(arena, &problem.wishes, (Wish){.spec = {index->name, {.text = ""}}});
    IndexSource source = {arena, index, &problem};
    Solution solution;
    Error err;
    if (!solve(arena, &problem, (CandidateSource){renamed_list, &source}, &solution, &err))
        return;
    if (solution.outcome == UNSOLVABLE)
        explain_dead_end(arena, host, solution.dead_end, &err);
    if (solution.outcome == SOLVED)
        FOR_EACH (const Decision, decision, solution.decisions)
            explain_choice(arena, &problem, decision);
}

typedef struct {
    Arena *arena;
    const Index *index;
    size_t build_count;
} Splitting;

static bool shard_check(void *state, const Shard *shard, Bytes file, Error *err)
{
    Splitting *splitting = state;
    Arena *arena = splitting->arena;
    Builds before, after;
    REQUIRE(index_load_version(arena, splitting->index, &shard->version, &before, err));
    REQUIRE(shard_file_parse(arena, file, "main", splitting->index->name, shard, &after, err));
    REQUIRE(before.count == after.count && after.count == shard->build_count);
    for (size_t i = 0; i < after.count; i++)
        REQUIRE(entries_agree(arena, before.items[i], after.items[i]));
    splitting->build_count += after.count;
    return true;
}

static void splitting_check(Arena *arena, Bytes input, const Index *index)
{
    Splitting splitting = {arena, .index = index};
    Bytes split;
    Index again;
    Error err;
    REQUIRE(index_put_shards(arena, input, input, &(ShardWriter){shard_check, .state = &splitting},
                             &split, &err));
    REQUIRE(splitting.build_count == index->builds.count);
    REQUIRE(index_parse(arena, split, "main", &again, &err));
    REQUIRE(again.shards.count == index_versions(arena, index).count);
}

static void yanking_check(Arena *arena, Bytes input, size_t count)
{
    bool *marks = arena_alloc(arena, count, sizeof(bool));
    marks[0] = true;
    Bytes changed;
    Index again;
    Error err;
    REQUIRE(index_yank(arena, input, marks, "why", &changed, &err));
    REQUIRE(index_parse(arena, changed, "main", &again, &err) && again.builds.count == count);
    REQUIRE(text_equal(again.builds.items[0]->yanked, "why") &&
            index_newest(index_versions(arena, &again)));
}

static bool catalogue_reprint(Arena *arena, Bytes bytes, Bytes *printed, Error *err)
{
    Catalogue catalogue;
    if (!catalogue_parse(arena, bytes, &catalogue, err))
        return false;
    *printed = catalogue_print(arena, &catalogue);
    return true;
}

void fuzz_input(Arena *arena, Bytes input)
{
    Index index;
    Error err;
    if (index_parse(arena, input, "main", &index, &err)) {
        splitting_check(arena, input, &index);
        if (index.builds.count)
            yanking_check(arena, input, index.builds.count);
    }
    if (index_parse(arena, input, NULL, &index, &err))
        for (size_t i = 0; i < COUNT_OF(hosts); i++)
            builds_solve(arena, &index, &hosts[i]);
    fuzz_round_trip(arena, input, catalogue_reprint);
}
