/* A mirror in a folder: each draft is renamed into place. */
#include "mirror/destination.h"

#include "base/path.h"

enum { DEPTH_LIMIT = 8 };

/* Of what lies beside a registry, only the files of the top level are looked at. */
static bool is_worth_entering(const char *path, int depth)
{
    return depth ? depth < DEPTH_LIMIT
                 : text_equal(path, "archives") || text_equal(path, "targets") ||
                       text_equal(path, "metadata");
}

static bool folder_list(Destination *destination, const char *folder, int depth, Error *err)
{
    Arena *arena = destination->arena;
    TextList names;
    if (!os_list_folder(arena, path_join(arena, destination->location, folder), &names, err))
        return false;
    FOR_EACH (Text, name, names) {
        const char *path = depth ? path_join(arena, folder, *name) : *name;
        OsEntry entry = os_look(path_join(arena, destination->location, path));
        if (entry.kind == OS_FILE)
            LIST_PUSH(arena, &destination->files, (RemoteFile){path, .size = entry.size});
        if (entry.kind == OS_FOLDER && is_worth_entering(path, depth) &&
            !folder_list(destination, path, depth + 1, err))
            return false;
    }
    return true;
}

static bool list(Destination *destination, Error *err)
{
    return folder_list(destination, ".", 0, err);
}

static bool put(const Destination *destination, Fetcher *fetcher, RemoteFile *file, Error *err)
{
    (void)fetcher;
    Arena scratch = {0};
    const char *place = path_join(&scratch, destination->location, file->path);
    os_confirm_lock(&destination->lock);
    bool ok = os_make_folders(path_parent(&scratch, place), err) &&
              os_rename(destination_draft(&scratch, destination, file->path), place, err);
    arena_release(&scratch);
    return ok;
}

static bool flush(const Destination *destination, TextList written, Error *err)
{
    Arena *arena = destination->arena;
    TextList folders = {0};
    FOR_EACH (Text, path, written)
        for (const char *at = *path; !text_equal(at, ".");)
            text_list_add_once(arena, &folders, at = path_parent(arena, at));
    FOR_EACH (Text, folder, folders)
        if (!os_flush_folder(path_join(arena, destination->location, *folder), err))
            return false;
    return true;
}

static bool finish(Destination *destination, const DestinationChanges *changes, Error *err)
{
    for (size_t i = changes->removed.count; i--;)
        if (!os_remove(
                path_join(destination->arena, destination->location, changes->removed.items[i]),
                err))
            return false;
    return true;
}

const DestinationKind folder_destination = {list, NULL, put, flush, finish};
