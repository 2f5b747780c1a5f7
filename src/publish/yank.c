#include "publish/yank.h"

#include "format/index_edit.h"
#include "publish/package_draft.h"

#include <inttypes.h>

static bool is_named(const Yank *yank, const Build *build)
{
    bool has_label = yank->labels.count == 0;
    FOR_EACH (Text, pattern, yank->labels)
        has_label = has_label || text_matches(build->label, *pattern);
    return has_label && range_contains(&yank->spec.range, &build->version) &&
           (yank->revision < 0 || yank->revision == build->revision);
}

static bool fail_no_build(Arena *arena, const Yank *yank, Shards versions, Error *err)
{
    TextList numbers = {0}, builds = {0};
    for (size_t i = versions.count; i-- > 0;) {
        const Shard *shard = &versions.items[i];
        LIST_PUSH(arena, &numbers, shard->version.text);
        if (range_contains(&yank->spec.range, &shard->version))
            FOR_EACH (BuildRef, build, shard->builds)
                text_list_add_once(arena, &builds,
                                   text_format(arena, "%s (revision %" PRId64 ")", (*build)->label,
                                               (*build)->revision));
    }
    error_set(err, ERROR_NO_BUILD, "the registry has no such build of `%s`",
              spec_text(arena, &yank->spec));
    return fail_with_hint(err, "it has %s",
                          text_join(arena, builds.count ? builds : numbers, ", "));
}

/* One pattern that is misspelt must not pass unnoticed among others. */
static bool has_all_labels(const Yank *yank, Builds builds)
{
    FOR_EACH (Text, pattern, yank->labels) {
        bool is_met = false;
        FOR_EACH (BuildRef, build, builds)
            is_met = is_met || text_matches((*build)->label, *pattern);
        if (!is_met)
            return false;
    }
    return true;
}

/* The oldest version first. */
static bool named_find(Arena *arena, const Yank *yank, Shards versions, Builds *builds, Error *err)
{
    for (size_t i = versions.count; i-- > 0;) {
        Shard *shard = &versions.items[i];
        if (range_contains(&yank->spec.range, &shard->version) && !shard_load(shard, err))
            return false;
        FOR_EACH (BuildRef, build, shard->builds)
            if (is_named(yank, *build))
                LIST_PUSH(arena, builds, *build);
    }
    return (builds->count && has_all_labels(yank, *builds)) ||
           fail_no_build(arena, yank, versions, err);
}

static bool list_yank(Arena *arena, const void *state, Bytes list, Bytes *changed, Error *err)
{
    const Yank *yank = state;
    Index index;
    if (!index_parse(arena, list, "", &index, err))
        return false;
    bool *marks = arena_alloc(arena, index.builds.count, sizeof *marks);
    for (size_t i = 0; i < index.builds.count; i++)
        marks[i] = is_named(yank, index.builds.items[i]);
    return index_yank(arena, list, marks, yank->reason, changed, err);
}

bool yank_apply(Repository *repository, const Yank *yank, Builds *builds, Error *err)
{
    Arena *arena = repository->arena;
    PackageDraft draft;
    *builds = (Builds){0};
    if (!package_draft_open(repository, yank->spec.name, &draft, err))
        return false;
    if (!draft.index.name)
        return repository_fail_no_package(repository, yank->spec.name, err);
    Shards versions = {0}, live = index_versions(arena, &draft.index);
    FOR_EACH (const Shard, shard, live)
        LIST_PUSH(arena, &versions, *shard);
    FOR_EACH (const Shard, shard, draft.index.retired)
        LIST_PUSH(arena, &versions, *shard);
    shards_sort(&versions);
    if (!named_find(arena, yank, versions, builds, err))
        return false;
    Shards named = shards_of_builds(arena, *builds);
    FOR_EACH (const Shard, shard, named)
        if (!package_draft_change(&draft, &shard->version, list_yank, yank, err))
            return false;
    return package_draft_save(&draft, err);
}
