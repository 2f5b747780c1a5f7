/* Removing files that other programs may hold. */
#include "os/windows/win32.h"

#include "base/path.h"

/* For what may as well wait: a scanner is often gone by then, and a loaded DLL never is. */
#define BRIEF_RETRY ((BusyRetry){.left_ms = 50})

/* A junction or a link to a folder is not gone into. */
static bool has_entries(DWORD attributes)
{
    return attributes & FILE_ATTRIBUTE_DIRECTORY && !(attributes & FILE_ATTRIBUTE_REPARSE_POINT);
}

static bool entry_delete(const wchar_t *path, DWORD attributes, BusyRetry *retry)
{
    if (attributes & FILE_ATTRIBUTE_READONLY)
        SetFileAttributesW(path, FILE_ATTRIBUTE_NORMAL);
    while (!(attributes & FILE_ATTRIBUTE_DIRECTORY ? RemoveDirectoryW(path) : DeleteFileW(path)))
        if (!busy_retry_wait(retry))
            return GetLastError() == ERROR_FILE_NOT_FOUND;
    return true;
}

/* Goes on past what is held, so that as little as can be is left. */
static bool tree_remove(Arena *arena, const char *path, BusyRetry *retry, Error *err)
{
    const wchar_t *wide = wide_from_path(arena, path);
    DWORD attributes;
    while ((attributes = GetFileAttributesW(wide)) == INVALID_FILE_ATTRIBUTES)
        if (!busy_retry_wait(retry))
            return GetLastError() == ERROR_FILE_NOT_FOUND ||
                   GetLastError() == ERROR_PATH_NOT_FOUND || fail_windows(err, "remove", path);
    TextList names = {0};
    bool ok = !has_entries(attributes) || os_list_folder(arena, path, &names, err);
    FOR_EACH (Text, name, names)
        ok = tree_remove(arena, path_join(arena, path, *name), retry, err) && ok;
    return ok && (entry_delete(wide, attributes, retry) || fail_windows(err, "remove", path));
}

bool os_remove(const char *path, Error *err)
{
    Arena scratch = {0};
    bool ok = tree_remove(&scratch, path, &USUAL_RETRY, err);
    arena_release(&scratch);
    return ok;
}

bool os_remove_empty_folder(const char *path, Error *err)
{
    Arena scratch = {0};
    const wchar_t *wide = wide_from_path(&scratch, path);
    DWORD attributes = GetFileAttributesW(wide);
    bool ok = attributes == INVALID_FILE_ATTRIBUTES ||
              (has_entries(attributes) ? entry_delete(wide, attributes, &BRIEF_RETRY) ||
                                             fail_windows(err, "remove", path)
                                       : fail(err, "`%s` is not a folder", path));
    arena_release(&scratch);
    return ok;
}

void os_discard(const char *path)
{
    Arena scratch = {0};
    Error ignored;
    tree_remove(&scratch, path, &BRIEF_RETRY, &ignored);
    arena_release(&scratch);
}

/* Writing is asked for since a loaded DLL has no open handle, and refuses only that. */
static bool file_is_held(const wchar_t *path)
{
    HANDLE handle = CreateFileW(path, GENERIC_READ | GENERIC_WRITE, 0, NULL, OPEN_EXISTING,
                                FILE_FLAG_OPEN_REPARSE_POINT, NULL);
    if (handle == INVALID_HANDLE_VALUE)
        return GetLastError() == ERROR_SHARING_VIOLATION;
    CloseHandle(handle);
    return false;
}

bool os_is_held(const char *path)
{
    Arena scratch = {0};
    const wchar_t *wide = wide_from_path(&scratch, path);
    bool is_folder = has_entries(GetFileAttributesW(wide));
    bool held = !is_folder && file_is_held(wide);
    TextList names = is_folder ? os_folder_names(&scratch, path) : (TextList){0};
    FOR_EACH (Text, name, names)
        held = held || os_is_held(path_join(&scratch, path, *name));
    arena_release(&scratch);
    return held;
}
