#include "store/unpack.h"

#include "base/path.h"
#include "format/manifest.h"

#define FLUSH_AHEAD_SIZE (4 * MIB)

/* Written files stay open until there are this many, so that the disk works on them meanwhile. */
enum { FILES_FLUSHED_TOGETHER = 32 };

typedef struct {
    Arena scratch;
    Archive *archive;
    const char *folder;
    TextList folders_made;
    bool flushes_at_end;

    OsFile files[FILES_FLUSHED_TOGETHER]; /* open and unflushed; the last is being written */
    size_t file_count, unsent;
} Unpacking;

static bool piece_write(void *state, Bytes piece, Error *err)
{
    Unpacking *unpacking = state;
    OsFile *file = &unpacking->files[unpacking->file_count - 1];
    if (unpacking->unsent >= FLUSH_AHEAD_SIZE) {
        os_flush_ahead(file);
        unpacking->unsent = 0;
    }
    unpacking->unsent += piece.size;
    return os_write(file, piece, err);
}

/* Closes them all, and flushes them first while `ok` holds. */
static bool files_close(Unpacking *unpacking, bool ok, Error *err)
{
    for (size_t i = 0; i < unpacking->file_count; i++) {
        ok = ok && os_flush(&unpacking->files[i], err);
        os_close(&unpacking->files[i]);
    }
    unpacking->file_count = 0;
    return ok;
}

static bool file_unpack(Unpacking *unpacking, const PackageFile *listed, const char *path,
                        Error *err)
{
    if (unpacking->file_count == FILES_FLUSHED_TOGETHER && !files_close(unpacking, true, err))
        return false;
    OsFile *file = &unpacking->files[unpacking->file_count];
    if (!os_create(path, OS_SHARED, file, err))
        return false;
    unpacking->file_count++;
    unpacking->unsent = 0;
    if (!archive_copy_file(unpacking->archive, listed, (ByteSink){piece_write, unpacking}, err) ||
        (listed->is_executable && !os_make_executable(path, err)))
        return false;
    if (unpacking->flushes_at_end) {
        unpacking->file_count--;
        return os_close_unflushed(file, err);
    }
    os_flush_ahead(file);
    return true;
}

bool unpack_make_folders(Arena *arena, const char *folder, TextList *made, Error *err)
{
    for (const char *at = folder; !os_is_folder(at); at = path_parent(arena, at))
        LIST_PUSH(arena, made, at);
    return os_make_folders(folder, err);
}

static bool files_unpack(Unpacking *unpacking, Error *err)
{
    Arena *arena = &unpacking->scratch;
    const char *last_parent = unpacking->folder;
    for (const PackageFile *file; archive_next_file(unpacking->archive, &file, err);) {
        if (!file)
            return os_create_file(path_join(arena, unpacking->folder, MANIFEST_NAME),
                                  unpacking->archive->manifest_bytes, OS_SHARED, err);
        const char *path = path_join(arena, unpacking->folder, file->path);
        const char *parent = path_parent(arena, path);
        if (!(text_equal(parent, last_parent) ||
              unpack_make_folders(arena, parent, &unpacking->folders_made, err)) ||
            !file_unpack(unpacking, file, path, err))
            return false;
        last_parent = parent;
    }
    return false;
}

static bool unpack_and_flush(Unpacking *unpacking, Error *err)
{
    OsFile disk;
    unpacking->flushes_at_end =
        unpacking->archive->manifest.files.count > OS_FILES_FLUSHED_SINGLY &&
        os_open_disk(unpacking->folder, &disk);
    bool ok = files_close(unpacking, files_unpack(unpacking, err), err);
    if (unpacking->flushes_at_end) {
        ok = ok && os_flush_disk(&disk, err);
        os_close(&disk);
        return ok;
    }
    FOR_EACH (Text, path, unpacking->folders_made)
        ok = ok && os_flush_folder(*path, err);
    return ok;
}

bool unpack_archive(Archive *archive, const char *folder, Error *err)
{
    Unpacking unpacking = {.archive = archive, .folder = folder};
    bool ok = unpack_make_folders(&unpacking.scratch, folder, &unpacking.folders_made, err) &&
              unpack_and_flush(&unpacking, err);
    arena_release(&unpacking.scratch);
    return ok;
}
