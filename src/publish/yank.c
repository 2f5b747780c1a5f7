#include "publish/yank.h"

#include <inttypes.h>

static bool is_named(const Yank *yank, const Build *build)
{
    bool has_label = yank->labels.count == 0;
    FOR_EACH (Text, pattern, yank->labels)
        has_label = has_label || text_matches(build->label, *pattern);
    return has_label && range_contains(&yank->spec.range, &build->version) &&
           (yank->revision < 0 || yank->revision == build->revision);
}

static bool fail_no_package(const Repository *repository, const char *name, Error *err)
{
    TextList names = {0};
    FOR_EACH (const CatalogueEntry, entry, repository->catalogue)
        LIST_PUSH(repository->arena, &names, entry->name);
    error_set(err, ERROR_NO_BUILD, "the registry has no package `%s`", name);
    error_suggest(err, name, names);
    return fail_with_hint(err, "its `index.html` lists the packages");
}

static bool fail_no_build(Arena *arena, const Yank *yank, const Index *index, Error *err)
{
    TextList versions = {0}, builds = {0};
    FOR_EACH (BuildRef, each, index->builds) {
        const Build *build = *each;
        text_list_add_once(arena, &versions, build->version.text);
        if (range_contains(&yank->spec.range, &build->version))
            text_list_add_once(
                arena, &builds,
                text_format(arena, "%s (revision %" PRId64 ")", build->label, build->revision));
    }
    error_set(err, ERROR_NO_BUILD, "the registry has no such build of `%s`",
              spec_text(arena, &yank->spec));
    return fail_with_hint(err, "it has %s",
                          text_join(arena, builds.count ? builds : versions, ", "));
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

bool yank_apply(Repository *repository, const Yank *yank, Builds *builds, Error *err)
{
    Arena *arena = repository->arena;
    Bytes bytes;
    Index index;
    if (!repository_read_index(repository, yank->spec.name, &bytes, &index, err))
        return false;
    if (!index.name)
        return fail_no_package(repository, yank->spec.name, err);
    bool *marks = arena_alloc(arena, index.builds.count, sizeof *marks);
    *builds = (Builds){0};
    for (size_t i = 0; i < index.builds.count; i++) {
        marks[i] = is_named(yank, index.builds.items[i]);
        if (marks[i])
            LIST_PUSH(arena, builds, index.builds.items[i]);
    }
    if (builds->count == 0 || !has_all_labels(yank, *builds))
        return fail_no_build(arena, yank, &index, err);
    return index_yank(arena, bytes, marks, yank->reason, &bytes, err) &&
           repository_write_target(repository, index_target(arena, index.name), bytes, err);
}
