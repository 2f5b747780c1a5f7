#include "builder/sources/patch.h"

#include "base/path.h"
#include "format/diff.h"
#include "os/os.h"

#define PATCH_LIMIT MIB
#define FILE_LIMIT (64 * MIB)

/* Checks the file, or else the nearest folder on its way that exists. */
static bool place_check(Arena *arena, const char *top, const char *path, Error *err)
{
    const char *whole = path_join(arena, top, path), *real;
    const char *folder = os_real_path(arena, path_parent(arena, whole));
    while (!(real = os_real_path(arena, whole)))
        whole = path_parent(arena, whole);
    top = os_real_path(arena, top);
    return (path_is_within(real, top) && (!folder || path_is_within(folder, top))) ||
           fail(err, "`%s` lies behind a link that leads out of the download", path);
}

static bool contents_read(Arena *arena, const FileDiff *diff, const char *target, Bytes *contents,
                          Error *err)
{
    /* `diff -N` gives a new file its own name on both sides. */
    bool may_be_new =
        diff->is_created || (!diff->hunks.items[0].old_count && !diff->hunks.items[0].start);
    *contents = bytes_of("");
    if (os_look(target).kind != OS_NOTHING)
        return diff->is_created ? fail(err, "it creates `%s`, which is there already", diff->path)
                                : os_read_file(arena, target, FILE_LIMIT, contents, err);
    if (may_be_new)
        return true;
    error_set(err, ERROR_OTHER, "the download has no file `%s`", diff->path);
    return fail_with_hint(err, "after its `a/` or `b/`, a path starts at the download's top");
}

static bool file_patch(Arena *arena, const char *top, const FileDiff *diff, Error *err)
{
    const char *path = path_join(arena, top, diff->path), *real = os_real_path(arena, path);
    /* A link stays one, and the file that it leads to is changed. */
    const char *target = real && !diff->is_removed ? real : path;
    Bytes before, after;
    if (!place_check(arena, top, diff->path, err) ||
        !contents_read(arena, diff, target, &before, err) ||
        !diff_apply(arena, diff, before, &after, err))
        return false;
    bool is_executable = os_is_executable(target);
    return os_remove(target, err) &&
           (diff->is_removed || (os_create_file_with_folders(arena, target, after, err) &&
                                 (!is_executable || os_make_executable(target, err))));
}

bool patch_apply(Arena *arena, const char *patch_path, const char *top, Error *err)
{
    Bytes text;
    FileDiffs diffs;
    if (!os_read_file(arena, patch_path, PATCH_LIMIT, &text, err) ||
        !diff_parse(arena, text, &diffs, err))
        return false;
    FOR_EACH (const FileDiff, diff, diffs)
        if (!file_patch(arena, top, diff, err))
            return false;
    return true;
}

bool patch_add_file(Arena *arena, const char *from, const char *top, const char *path, Error *err)
{
    return place_check(arena, top, path, err) &&
           os_copy_file_with_folders(arena, from, path_join(arena, top, path), err);
}
