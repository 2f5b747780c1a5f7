#include "base/path.h"
#include "os/windows/win32.h"

bool os_visit_folder(const char *path, OsNameVisit *visit, void *state, Error *err)
{
    Arena scratch = {0};
    const wchar_t *pattern = wide_from_path(&scratch, path_join(&scratch, path, "*"));
    WIN32_FIND_DATAW entry;
    HANDLE search =
        FindFirstFileExW(pattern, FindExInfoBasic, &entry, FindExSearchNameMatch, NULL, 0);
    bool ok = search != INVALID_HANDLE_VALUE || GetLastError() == ERROR_FILE_NOT_FOUND ||
              GetLastError() == ERROR_PATH_NOT_FOUND || fail_windows(err, "list", path);
    arena_release(&scratch);
    if (search == INVALID_HANDLE_VALUE)
        return ok;
    do {
        const char *name = text_from_wide(&scratch, entry.cFileName);
        if (!text_equal(name, ".") && !text_equal(name, ".."))
            visit(state, name);
        arena_release(&scratch);
    } while (FindNextFileW(search, &entry));
    ok = GetLastError() == ERROR_NO_MORE_FILES || fail_windows(err, "list", path);
    FindClose(search);
    return ok;
}
