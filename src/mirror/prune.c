#include "mirror/prune.h"

#include "registry/registry.h"
#include "registry/signed_file.h"

static void targets_add(const Mirror *mirror, const Metadata *targets, TextList *paths)
{
    Arena scratch = {0};
    FOR_EACH (const TufFile, target, targets->files) {
        const RemoteFile *held =
            destination_find(&mirror->destination, trust_target_path(&scratch, target));
        if (held)
            LIST_PUSH(mirror->arena, paths, held->path);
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

static void archives_add(const Mirror *mirror, TextList *paths)
{
    Arena *arena = mirror->arena;
    FOR_EACH (const Index, index, mirror->indexes) {
        FOR_EACH (BuildRef, build, index->builds) {
            const char *path = registry_archive_path(arena, &(*build)->hashes);
            LIST_PUSH(arena, paths, path);
            LIST_PUSH(arena, paths, text_format(arena, "%s" SIGNATURE_SUFFIX, path));
        }
    }
}

bool pruning_candidates(Mirror *mirror, TextList *paths, Error *err)
{
    *paths = (TextList){0};
    archives_add(mirror, paths);
    targets_add(mirror, &mirror->trust.roles[ROLE_TARGETS], paths);
    FOR_EACH (const RemoteFile, held, mirror->destination.files) {
        Role role;
        int64_t version;
        if (!layout_parse_numbered(held->path, &role, &version) ||
            version >= mirror->trust.roles[role].version)
            continue;
        LIST_PUSH(mirror->arena, paths, held->path);
        if (role == ROLE_TARGETS && !older_targets_add(mirror, held->path, paths, err))
            return false;
    }
    text_list_sort(paths);
    return true;
}
