#include "model/shard.h"

#include "model/library_pin.h"

#include <stdlib.h>

bool shard_read(Arena *arena, const Shard *shard, Builds *builds, Error *err)
{
    *builds = shard->builds;
    return builds->count || shard->source.read(shard->source.state, arena, shard, builds, err);
}

bool shard_load(Shard *shard, Error *err)
{
    Builds builds;
    if (!shard_read(shard->source.arena, shard, &builds, err))
        return false;
    shard->builds = builds;
    return true;
}

Shard shard_describe(Arena *arena, Builds builds)
{
    Shard shard = {
        .version = builds.items[0]->version, .is_yanked = true, .build_count = builds.count};
    FOR_EACH (BuildRef, build, builds) {
        const CudaCode *code = build_cuda(*build);
        const char *library = library_pin_of(arena, *build).name;
        shard.has_cpu = shard.has_cpu || !code;
        shard.has_optional_cuda = shard.has_optional_cuda || (code && code->optional);
        shard.is_yanked = shard.is_yanked && (*build)->yanked;
        if (code)
            text_list_add_once(arena, &shard.cuda,
                               text_format(arena, "%d", (int)numbers_part(code->toolkit, 0)));
        if (library)
            text_list_add_once(arena, &shard.libraries, library);
        FOR_EACH (const Spec, spec, (*build)->depends)
            text_list_add_once(arena, &shard.depends, spec->name);
    }
    return shard;
}

static bool sets_equal(TextList a, TextList b)
{
    FOR_EACH (Text, text, a)
        if (!text_list_has(b, *text))
            return false;
    return a.count == b.count;
}

bool shards_agree(const Shard *a, const Shard *b)
{
    return a->build_count == b->build_count && a->has_cpu == b->has_cpu &&
           a->has_optional_cuda == b->has_optional_cuda && a->is_yanked == b->is_yanked &&
           sets_equal(a->cuda, b->cuda) && sets_equal(a->libraries, b->libraries) &&
           sets_equal(a->depends, b->depends);
}

static int compare_newest_first(const void *a, const void *b)
{
    return version_compare(&((const Shard *)b)->version, &((const Shard *)a)->version);
}

Shard *shards_find(Shards shards, const Version *version)
{
    return shards.count ? bsearch(&(Shard){.version = *version}, shards.items, shards.count,
                                  sizeof(Shard), compare_newest_first)
                        : NULL;
}

void shards_sort(Shards *shards)
{
    LIST_SORT(shards, compare_newest_first);
}

typedef struct {
    const Build *build;
    size_t place;
} PlacedBuild;

static int compare_placed(const void *first, const void *second)
{
    const PlacedBuild *a = first, *b = second;
    int order = version_compare(&b->build->version, &a->build->version);
    return order ? order : (a->place > b->place) - (a->place < b->place);
}

Shards shards_of_builds(Arena *arena, Builds builds)
{
    PlacedBuild *placed = arena_alloc(arena, builds.count, sizeof *placed);
    for (size_t i = 0; i < builds.count; i++)
        placed[i] = (PlacedBuild){builds.items[i], i};
    arena_sort(placed, builds.count, sizeof *placed, compare_placed);
    Shards shards = {0};
    for (size_t i = 0; i < builds.count;) {
        const Version *version = &placed[i].build->version;
        Builds same = {0};
        do
            LIST_PUSH(arena, &same, placed[i++].build);
        while (i < builds.count && version_compare(&placed[i].build->version, version) == 0);
        Shard shard = shard_describe(arena, same);
        shard.builds = same;
        LIST_PUSH(arena, &shards, shard);
    }
    return shards;
}
