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

/* ---- What depends on them ---- */

static bool any_in_range(Shards shards, const Range *range, const Range *but)
{
    FOR_EACH (const Shard, shard, shards)
        if (range_contains(range, &shard->version) &&
            !(but && range_contains(but, &shard->version)))
            return true;
    return false;
}

static bool builds_check(Arena *arena, Builds builds, const Spec *retiring, Shards versions,
                         Error *err)
{
    FOR_EACH (BuildRef, each, builds) {
        const Build *build = *each;
        const Spec *needed = LIST_FIND(build->depends, Spec, name, retiring->name);
        if (build->yanked || !needed || !any_in_range(versions, &needed->range, NULL) ||
            any_in_range(versions, &needed->range, &retiring->range))
            continue;
        error_set(err, ERROR_OTHER, "%s %s needs %s, and could no longer be installed", build->name,
                  build->version.text, spec_text(arena, needed));
        error_hint(err, "retire or yank that version first, or keep one that it can use");
        return fail_while(err, "will not retire `%s`", spec_text(arena, retiring));
    }
    return true;
}

static bool dependent_check(Arena *scratch, Repository *repository, const char *name,
                            const Spec *retiring, Shards versions, Error *err)
{
    Index index;
    bool ok = repository_read_index(scratch, repository, name, &index, err);
    Shards own = ok ? index_versions(scratch, &index) : (Shards){0};
    FOR_EACH (const Shard, shard, own) {
        Arena inner = {0};
        Builds builds;
        ok = ok && (!text_list_has(shard->depends, retiring->name) ||
                    (shard_read(&inner, shard, &builds, err) &&
                     builds_check(&inner, builds, retiring, versions, err)));
        arena_release(&inner);
    }
    return ok;
}

static bool dependents_check(Repository *repository, const Spec *retiring, Shards versions,
                             Error *err)
{
    bool ok = true;
    FOR_EACH (const CatalogueEntry, entry, repository->catalogue) {
        Arena scratch = {0};
        ok = ok && dependent_check(&scratch, repository, entry->name, retiring, versions, err);
        arena_release(&scratch);
    }
    return ok;
}

/* ---- Retiring ---- */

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
        error_set(err, ERROR_OTHER, "will not retire %s %s, which is its current version",
                  spec->name, newest);
        return fail_with_hint(
            err, "write `'%s<%s'` for the older ones; `qpkg repo yank` withdraws a version",
            spec->name, newest);
    }
    range_select(arena, versions, &spec->range, &retirement->versions);
    range_select(arena, index.retired, &spec->range, &retirement->versions);
    shards_sort(&retirement->versions);
    if (retirement->versions.count)
        return dependents_check(repository, spec, versions, err) &&
               files_sweep(repository, retirement->versions, false, &retirement->size, err);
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
