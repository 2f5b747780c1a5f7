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

static const char *parent_of(Arena *arena, const char *path)
{
    return path_parent(arena, os_absolute_path(arena, path));
}

/* One name for every attempt, so that the next one clears what a killed one left. */
static const char *draft_path(Arena *arena, const OsReplacement *file)
{
    return text_format(arena, "%s.draft", file->path);
}

/* All are written before the first is flushed, so that a journal is committed only once. */
static bool drafts_write(Arena *arena, const OsReplacement *files, size_t count, Error *err)
{
    if (count == 0)
        return true;
    const char *path = draft_path(arena, files);
    OsFile draft;
    if (!os_remove(path, err) || !os_create(path, OS_SHARED, &draft, err))
        return false;
    bool ok = os_write(&draft, files->contents, err);
    os_flush_ahead(&draft);
    ok = ok && drafts_write(arena, files + 1, count - 1, err) && os_flush(&draft, err);
    os_close(&draft);
    return ok;
}

bool os_replace_files(const OsReplacement *files, size_t count, Error *err)
{
    Arena scratch = {0};
    bool ok = drafts_write(&scratch, files, count, err);
    for (size_t i = 0; i < count; i++) {
        ok = ok && os_rename(draft_path(&scratch, &files[i]), files[i].path, err);
        if (!ok)
            os_discard(draft_path(&scratch, &files[i]));
    }
    ok = ok && (count == 0 || os_flush_folder(parent_of(&scratch, files->path), err));
    arena_release(&scratch);
    return ok;
}

bool os_replace_file(const char *path, Bytes contents, Error *err)
{
    return os_replace_files(&(OsReplacement){path, contents}, 1, err);
}

bool os_make_lasting_folders(const char *path, Error *err)
{
    if (os_is_folder(path))
        return true;
    Arena scratch = {0};
    const char *parent = parent_of(&scratch, path);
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
