#include "ops/wheels/folder.h"

#include "base/date.h"
#include "base/path.h"
#include "registry/layout.h"

#include <string.h>

#define DRAFTS_PREFIX ".qpkg-wheels-"

enum { DRAFTS_DIGITS = 16 }; /* as os_unique_digits gives */

/* Those of commands that were killed. A younger one may be in use. */
static void old_drafts_discard(Arena *arena, const char *folder)
{
    TextList names = os_folder_names(arena, folder);
    FOR_EACH (Text, name, names) {
        const char *path = path_join(arena, folder, *name);
        if (text_starts_with(*name, DRAFTS_PREFIX) &&
            layout_is_hex_name(*name + strlen(DRAFTS_PREFIX), DRAFTS_DIGITS, "") &&
            os_look(path).modified < os_now() - SECONDS_PER_DAY)
            os_discard(path);
    }
}

bool wheel_folder_open(Arena *arena, const char *path, WheelFolder *folder, Error *err)
{
    path = os_absolute_path(arena, path);
    OsKind kind = os_look(path).kind;
    const char *drafts = text_format(arena, DRAFTS_PREFIX "%s", os_unique_digits(arena));
    *folder = (WheelFolder){arena, path, path_join(arena, path, drafts), kind == OS_NOTHING};
    if (kind != OS_NOTHING && kind != OS_FOLDER) {
        error_set(err, ERROR_USAGE, "`%s` is not a folder", path);
        return fail_with_hint(err, "`--out` names the folder that the wheels go into");
    }
    old_drafts_discard(arena, path);
    return os_make_lasting_folders(folder->drafts, err);
}

static bool files_are_equal(const char *one, const char *other)
{
    Bytes first, second;
    Error unreadable;
    bool are_equal = false;
    if (!os_map_file(one, &first, &unreadable))
        return false;
    if (os_map_file(other, &second, &unreadable)) {
        are_equal = bytes_equal(first, second);
        os_unmap_file(second);
    }
    os_unmap_file(first);
    return are_equal;
}

/* A lock file may have the digest of the wheel that is there, or its user may have changed it. */
bool wheel_folder_commit(const WheelFolder *folder, TextList names, Error *err)
{
    Arena *arena = folder->arena;
    TextList present, absent = {0};
    if (!os_list_folder(arena, folder->path, &present, err))
        return false;
    FOR_EACH (Text, name, names) {
        const char *path = path_join(arena, folder->path, *name);
        if (!text_list_has(present, *name) && os_look(path).kind == OS_NOTHING) {
            LIST_PUSH(arena, &absent, *name);
        } else if (!files_are_equal(path, path_join(arena, folder->drafts, *name))) {
            error_set(err, ERROR_OTHER, "`%s` is there already, with other contents", path);
            return fail_with_hint(err, "no wheel was written; move it away, or use another folder");
        }
    }
    FOR_EACH (Text, name, absent)
        if (!os_rename(path_join(arena, folder->drafts, *name),
                       path_join(arena, folder->path, *name), err))
            return false;
    return os_flush_folder(folder->path, err);
}

void wheel_folder_close(const WheelFolder *folder)
{
    Error not_empty;
    os_discard(folder->drafts);
    if (folder->is_new)
        os_remove_empty_folder(folder->path, &not_empty);
}
