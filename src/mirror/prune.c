#include "mirror/prune.h"

#include "mirror/listed.h"

static void targets_add(const Mirror *mirror, const Metadata *targets, TextList *paths)
{
    Arena scratch = {0};
    FOR_EACH (const TufFile, target, targets->files) {
        const RemoteFile *file =
            destination_find(&mirror->destination, tuf_target_path(&scratch, target));
        if (file)
            LIST_PUSH(mirror->arena, paths, file->path);
    }
    arena_release(&scratch);
}

/* It may have been signed by keys that were replaced since. It is only asked for names, each of
 * which holds a file's own digest. One that is damaged names nothing. */
static bool older_targets_add(Mirror *mirror, const char *path, TextList *paths, Error *err)
{
    Arena scratch = {0};
    Bytes bytes;
    Metadata older;
    bool ok = destination_read(&scratch, &mirror->destination, path, &bytes, err);
    if (ok && metadata_parse(&scratch, bytes, ROLE_TARGETS, &older, err))
        targets_add(mirror, &older, paths);
    arena_release(&scratch);
    return ok;
}

static void shards_add(const Mirror *mirror, const char *package, Shards shards, TextList *paths)
{
    FOR_EACH (const Shard, shard, shards)
        LIST_PUSH(mirror->arena, paths, layout_shard_path(mirror->arena, package, shard->digest));
}

/* The same holds for an older index. One with no shards may be too large to parse for nothing. */
static bool older_index_add(Mirror *mirror, const char *path, TextList *paths, Error *err)
{
    Arena scratch = {0};
    Bytes bytes;
    Index older;
    bool ok = destination_read(&scratch, &mirror->destination, path, &bytes, err);
    if (ok && bytes_find(bytes, 0, bytes_of("\"shards\"")) < bytes.size &&
        index_parse(&scratch, bytes, "", &older, err)) {
        shards_add(mirror, older.name, older.shards, paths);
        shards_add(mirror, older.name, older.retired, paths);
    }
    arena_release(&scratch);
    return ok;
}

/* `paths` is sorted, and may repeat. */
static bool older_indexes_add(Mirror *mirror, TextList *paths, Error *err)
{
    TextList current = {0};
    targets_add(mirror, &mirror->trust.roles[ROLE_TARGETS], &current);
    text_list_sort(&current);
    for (size_t i = 0, count = paths->count; i < count; i++) {
        const char *path = paths->items[i];
        if (text_starts_with(path, "targets/packages/") && !text_list_has_sorted(current, path) &&
            !(i && text_equal(paths->items[i - 1], path)) &&
            !older_index_add(mirror, path, paths, err))
            return false;
    }
    text_list_add_all(mirror->arena, paths, current);
    text_list_sort(paths);
    return true;
}

bool prune_list_candidates(Mirror *mirror, TextList *paths, Error *err)
{
    if (!listed_archive_files(mirror, paths, err))
        return false;
    FOR_EACH (const RemoteFile, file, mirror->destination.files) {
        Role role;
        int64_t version;
        if (!layout_parse_numbered(file->path, &role, &version) ||
            version >= mirror->trust.roles[role].version)
            continue;
        LIST_PUSH(mirror->arena, paths, file->path);
        if (role == ROLE_TARGETS && !older_targets_add(mirror, file->path, paths, err))
            return false;
    }
    text_list_sort(paths);
    return older_indexes_add(mirror, paths, err);
}
