#include "builder/sources/patch.h"

#include "base/path.h"
#include "format/diff.h"
#include "os/os.h"

#define PATCH_LIMIT MIB
#define FILE_LIMIT (64 * MIB)

/* `top` is real. A link stays one, and the file that it leads to is changed. */
static bool target_find(Arena *arena, const char *top, const FileDiff *diff, const char **target,
                        Error *err)
{
    const char *path = path_join(arena, top, diff->path), *existing = path, *real;
    while (!(real = os_real_path(arena, existing)))
        existing = path_parent(arena, existing);
    *target = existing == path && !diff->is_removed ? real : path;
    const char *folder = os_real_path(arena, path_parent(arena, path));
    return (path_is_within(real, top) && (!folder || path_is_within(folder, top))) ||
           fail(err, "`%s` lies behind a link that leads out of the download", diff->path);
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
    const char *target;
    Bytes before, after;
    if (!target_find(arena, top, diff, &target, err) ||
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
        if (!file_patch(arena, os_real_path(arena, top), diff, err))
            return false;
    return true;
}
