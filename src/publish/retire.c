#include "publish/retire.h"

#include "format/index_edit.h"
#include "publish/package_draft.h"

static bool shard_files_list(Arena *arena, const Repository *repository, const Shard *shard,
                             TextList *paths, Error *err)
{
    Builds builds;
    *paths = (TextList){0};
    if (!shard_read(arena, shard, &builds, err))
        return false;
    FOR_EACH (BuildRef, build, builds)
        text_list_add_prefixed(arena, paths, text_format(arena, "%s/", repository->folder),
                               layout_archive_files(arena, &(*build)->hashes));
    return true;
}

/* Adds up the sizes of their files, and deletes those if it is to. */
static bool files_sweep(const Repository *repository, Shards versions, bool deletes, uint64_t *size,
                        Error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < versions.count; i++) {
        Arena scratch = {0};
        TextList paths;
        ok = shard_files_list(&scratch, repository, &versions.items[i], &paths, err);
        os_confirm_lock(&repository->lock);
        FOR_EACH (Text, path, paths) {
            OsEntry entry = os_look(*path);
            *size += entry.kind == OS_FILE ? entry.size : 0;
            ok = ok && (!deletes || entry.kind != OS_FILE || os_remove(*path, err));
        }
        arena_release(&scratch);
    }
    return ok;
}

static void range_select(Arena *arena, Shards shards, const Range *range, Shards *selected)
{
    FOR_EACH (const Shard, shard, shards)
        if (range_contains(range, &shard->version))
            LIST_PUSH(arena, selected, *shard);
}

bool retire_find(Repository *repository, const Spec *spec, Retirement *retirement, Error *err)
{
    Arena *arena = repository->arena;
    Index index;
    *retirement = (Retirement){0};
    if (!repository_read_index(arena, repository, spec->name, &index, err))
        return false;
    Shards versions = index_versions(arena, &index);
    if (versions.count == 0)
        return repository_fail_no_package(repository, spec->name, err);
    const char *newest = index_newest(versions)->version.text;
    if (range_contains(&spec->range, &index_newest(versions)->version)) {
        error_set(err, ERROR_OTHER, "will not retire %s %s, which is what users get", spec->name,
                  newest);
        return fail_with_hint(
            err, "write `'%s<%s'` for the older ones; `qpkg repo yank` withdraws a version",
            spec->name, newest);
    }
    range_select(arena, versions, &spec->range, &retirement->versions);
    range_select(arena, index.retired, &spec->range, &retirement->versions);
    shards_sort(&retirement->versions);
    if (retirement->versions.count)
        return files_sweep(repository, retirement->versions, false, &retirement->size, err);
    error_set(err, ERROR_NO_BUILD, "the registry has no version for `%s`", spec_text(arena, spec));
    return fail_with_hint(err, "its versions go from %s to %s",
                          versions.items[versions.count - 1].version.text,
                          versions.items[0].version.text);
}

bool retire_apply(Repository *repository, const Spec *spec, const Retirement *retirement,
                  Error *err)
{
    PackageDraft draft;
    if (!package_draft_open(repository, spec->name, &draft, err) ||
        !package_draft_split(&draft, err) ||
        !index_retire(repository->arena, draft.bytes, &spec->range, &draft.bytes, err) ||
        !package_draft_save(&draft, err) || !repository_commit(repository, err))
        return false;
    if (files_sweep(repository, retirement->versions, true, &(uint64_t){0}, err))
        return true;
    error_hint(err, "the versions are retired; run this again to delete the rest");
    return fail_while(err, "could not delete their archives");
}
