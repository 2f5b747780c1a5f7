#include "mirror/listed.h"

static void builds_visit(Builds builds, BuildVisit *visit, void *state)
{
    Arena scratch = {0};
    FOR_EACH (BuildRef, build, builds)
        visit(&scratch, state, *build);
    arena_release(&scratch);
}

static bool shards_visit(Shards shards, BuildVisit *visit, void *state, Error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < shards.count; i++) {
        Arena scratch = {0};
        Builds builds;
        ok = shard_read(&scratch, &shards.items[i], &builds, err);
        if (ok)
            builds_visit(builds, visit, state);
        arena_release(&scratch);
    }
    return ok;
}

bool listed_builds_visit(const Mirror *mirror, bool with_retired, BuildVisit *visit, void *state,
                         Error *err)
{
    FOR_EACH (const Index, index, mirror->indexes) {
        builds_visit(index->builds, visit, state);
        if (!shards_visit(index->shards, visit, state, err) ||
            (with_retired && !shards_visit(index->retired, visit, state, err)))
            return false;
    }
    return true;
}

typedef struct {
    const Mirror *mirror;
    TextList *paths;
} FileSearch;

static void files_add(Arena *scratch, void *state, const Build *build)
{
    const FileSearch *search = state;
    TextList paths = layout_archive_files(scratch, &build->hashes);
    FOR_EACH (Text, path, paths) {
        const RemoteFile *file = destination_find(&search->mirror->destination, *path);
        if (file)
            LIST_PUSH(search->mirror->arena, search->paths, file->path);
    }
}

bool listed_archive_files(const Mirror *mirror, TextList *paths, Error *err)
{
    *paths = (TextList){0};
    bool ok = mirror->destination.files.count == 0 ||
              listed_builds_visit(mirror, true, files_add, &(FileSearch){mirror, paths}, err);
    text_list_sort(paths);
    return ok;
}
