#include "store/folder_writer.h"

#include "base/path.h"

#define FLUSH_AHEAD_SIZE (4 * MIB)

bool folders_make_noted(Arena *arena, const char *folder, TextList *made, Error *err)
{
    for (const char *at = folder; !os_is_folder(at); at = path_parent(arena, at))
        LIST_PUSH(arena, made, at);
    return os_make_folders(folder, err);
}

bool folder_writer_open(FolderWriter *writer, const char *folder, size_t file_count, Error *err)
{
    *writer = (FolderWriter){.folder = folder, .last_parent = folder};
    if (!folders_make_noted(&writer->scratch, folder, &writer->folders_made, err))
        return false;
    writer->has_disk = file_count > OS_FILES_FLUSHED_SINGLY && os_open_disk(folder, &writer->disk);
    return true;
}

/* Closes them all, and flushes them first while `ok` holds. */
static bool files_close(FolderWriter *writer, bool ok, Error *err)
{
    for (size_t i = 0; i < writer->file_count; i++) {
        ok = ok && os_flush(&writer->files[i], err);
        os_close(&writer->files[i]);
    }
    writer->file_count = 0;
    return ok;
}

static bool rest_flush(FolderWriter *writer, Error *err)
{
    TextList folders = writer->may_lose_names ? (TextList){0} : writer->folders_made;
    if (writer->has_unflushed || (writer->has_disk && folders.count > OS_FILES_FLUSHED_SINGLY))
        return os_flush_disk(&writer->disk, err);
    FOR_EACH (Text, path, folders)
        if (!os_flush_folder(*path, err))
            return false;
    return true;
}

bool folder_writer_close(FolderWriter *writer, bool ok, Error *err)
{
    ok = files_close(writer, ok, err) && rest_flush(writer, err);
    if (writer->has_disk)
        os_close(&writer->disk);
    arena_release(&writer->scratch);
    return ok;
}

bool folder_writer_place(FolderWriter *writer, const char *relative, const char **path, Error *err)
{
    Arena *arena = &writer->scratch;
    *path = path_join(arena, writer->folder, relative);
    const char *parent = path_parent(arena, *path);
    bool ok = text_equal(parent, writer->last_parent) ||
              folders_make_noted(arena, parent, &writer->folders_made, err);
    writer->last_parent = parent;
    return ok;
}

bool folder_writer_begin(FolderWriter *writer, const char *path, Error *err)
{
    if (writer->file_count == FILES_FLUSHED_TOGETHER && !files_close(writer, true, err))
        return false;
    if (!os_create(path, OS_SHARED, &writer->files[writer->file_count], err))
        return false;
    writer->file_count++;
    writer->unsent = 0;
    return true;
}

OsFile *folder_writer_file(FolderWriter *writer)
{
    return &writer->files[writer->file_count - 1];
}

static bool piece_write(void *state, Bytes piece, Error *err)
{
    FolderWriter *writer = state;
    if (writer->unsent >= FLUSH_AHEAD_SIZE) {
        os_flush_ahead(folder_writer_file(writer));
        writer->unsent = 0;
    }
    writer->unsent += piece.size;
    return os_write(folder_writer_file(writer), piece, err);
}

ByteSink folder_writer_sink(FolderWriter *writer)
{
    return (ByteSink){piece_write, writer};
}

bool folder_writer_end(FolderWriter *writer, bool is_executable, Error *err)
{
    OsFile *file = folder_writer_file(writer);
    if (is_executable && !os_make_executable(file->path, err))
        return false;
    if (!writer->has_disk) {
        os_flush_ahead(file);
        return true;
    }
    writer->file_count--;
    writer->has_unflushed = true;
    return os_close_unflushed(file, err);
}

bool folder_writer_cancel(FolderWriter *writer, Error *err)
{
    OsFile *file = &writer->files[--writer->file_count];
    os_close(file);
    return os_remove(file->path, err);
}

/* It is flushed by itself, so that a folder of hard links needs no flush of the whole disk. */
bool folder_writer_put(FolderWriter *writer, const char *name, Bytes contents, Error *err)
{
    if (!folder_writer_begin(writer, path_join(&writer->scratch, writer->folder, name), err) ||
        !os_write(folder_writer_file(writer), contents, err))
        return false;
    os_flush_ahead(folder_writer_file(writer));
    return true;
}
