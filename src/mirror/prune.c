#include "mirror/prune.h"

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

bool prune_list_candidates(Mirror *mirror, TextList *paths, Error *err)
{
    *paths = (TextList){0};
    FOR_EACH (BuildRef, build, mirror->builds) {
        const char *path = layout_archive_path(mirror->arena, &(*build)->hashes);
        LIST_PUSH(mirror->arena, paths, path);
        LIST_PUSH(mirror->arena, paths, text_format(mirror->arena, "%s" SIGNATURE_SUFFIX, path));
    }
    targets_add(mirror, &mirror->trust.roles[ROLE_TARGETS], paths);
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
    return true;
}
