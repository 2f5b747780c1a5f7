/* Reading and writing whole files, which every platform does alike with its own calls. */
#include "os/os.h"

#include "base/path.h"

static bool read_all(Arena *arena, OsFile *file, size_t limit, Bytes *contents, Error *err)
{
    uint64_t size;
    if (!os_size(file, &size, err))
        return false;
    if (size > limit)
        return fail(err, "`%s` is larger than the limit of %s", file->path,
                    text_size(arena, limit));
    /* Files under /proc claim to be empty. */
    size_t room = size ? (size_t)size : limit < 64 * KIB ? limit : 64 * KIB;
    char *data = arena_alloc(arena, room + 1, 1);
    contents->data = data;
    return os_read(file, data, room, &contents->size, err);
}

bool os_read_file(Arena *arena, const char *path, size_t limit, Bytes *contents, Error *err)
{
    OsFile file;
    if (!os_open(path, &file, err))
        return false;
    bool ok = read_all(arena, &file, limit, contents, err);
    os_close(&file);
    return ok;
}

Bytes os_file_contents(Arena *arena, const char *path, size_t limit)
{
    Bytes contents;
    Error ignored;
    return os_read_file(arena, path, limit, &contents, &ignored) ? contents : (Bytes){0};
}

bool os_create_file(const char *path, Bytes contents, OsPrivacy privacy, Error *err)
{
    OsFile file;
    if (!os_create(path, privacy, &file, err))
        return false;
    bool ok = os_write(&file, contents, err) && os_flush(&file, err);
    os_close(&file);
    if (!ok)
        os_discard(path);
    return ok;
}

bool os_make_lasting_folders(const char *path, Error *err)
{
    if (os_is_folder(path))
        return true;
    Arena scratch = {0};
    const char *parent = path_parent(&scratch, os_absolute_path(&scratch, path));
    bool ok = (os_look(parent).kind != OS_NOTHING || text_equal(parent, path) ||
               os_make_lasting_folders(parent, err)) &&
              os_make_folders(path, err) && os_flush_folder(parent, err);
    arena_release(&scratch);
    return ok;
}

bool os_map_file(const char *path, Bytes *contents, Error *err)
{
    OsFile file;
    if (!os_open(path, &file, err))
        return false;
    bool ok = os_map(&file, contents, err);
    os_close(&file);
    return ok;
}

/* The contents alone: no mode, read-only flag or mark of the web comes along. */
bool os_copy_file(const char *from, const char *to, Error *err)
{
    Bytes contents;
    if (!os_map_file(from, &contents, err))
        return false;
    bool ok = os_create_file(to, contents, OS_SHARED, err);
    os_unmap_file(contents);
    return ok;
}

bool os_create_file_with_folders(Arena *arena, const char *path, Bytes contents, Error *err)
{
    return os_make_folders(path_parent(arena, path), err) &&
           os_create_file(path, contents, OS_SHARED, err);
}

bool os_copy_file_with_folders(Arena *arena, const char *from, const char *to, Error *err)
{
    return os_make_folders(path_parent(arena, to), err) && os_copy_file(from, to, err);
}

bool os_create_files(Arena *arena, const char *folder, NamedFiles files, Error *err)
{
    FOR_EACH (const NamedFile, file, files)
        if (!os_create_file_with_folders(arena, path_join(arena, folder, file->path),
                                         file->contents, err))
            return false;
    return true;
}

bool os_is_link(Arena *arena, const char *path)
{
    const char *real = os_real_path(arena, path),
               *parent = os_real_path(arena, path_parent(arena, path));
    return real && parent && !text_equal(real, path_join(arena, parent, path_name(path)));
}
