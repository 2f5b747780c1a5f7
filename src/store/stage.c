#include "store/stage.h"

#include "base/path.h"
#include "format/manifest.h"
#include "os/os.h"

static bool file_unpack(Archive *archive, const PackageFile *listed, const char *path, Error *err)
{
    OsFile file;
    if (!os_create(path, OS_SHARED, &file, err))
        return false;
    bool ok =
        archive_pour_file(archive, listed, sink_into_file(&file), err) && os_flush(&file, err);
    os_close(&file);
    return ok;
}

/* Notes each folder that it makes, for flushing. */
static bool folders_make(Arena *arena, const char *folder, TextList *made, Error *err)
{
    for (const char *at = folder; !os_is_folder(at); at = path_parent(arena, at))
        LIST_PUSH(arena, made, at);
    return os_make_folders(folder, err);
}

static bool files_unpack(Arena *arena, Archive *archive, const char *folder, TextList *made,
                         Error *err)
{
    for (const PackageFile *file; archive_next_file(archive, &file, err);) {
        if (!file)
            return true;
        const char *path = path_join(arena, folder, file->path);
        if (!folders_make(arena, path_parent(arena, path), made, err) ||
            !file_unpack(archive, file, path, err))
            return false;
    }
    return false;
}

bool stage_unpack(Archive *archive, const char *folder, Error *err)
{
    Arena scratch = {0};
    TextList made = {0};
    bool ok = folders_make(&scratch, folder, &made, err) &&
              files_unpack(&scratch, archive, folder, &made, err) &&
              os_create_file(path_join(&scratch, folder, MANIFEST_NAME), archive->manifest_bytes,
                             OS_SHARED, err);
    FOR_EACH (Text, path, made)
        ok = ok && os_flush_folder(*path, err);
    arena_release(&scratch);
    return ok;
}
