/* Finds programs. Unlike cmd.exe, it takes no batch file and does not look in the current folder.
 */
#include "os/windows/win32.h"

#include "base/path.h"

#include <string.h>

enum { LONGEST_PATH = 32768 };

/* Windows comes with a `python.exe` on PATH that only advertises the Store. */
static bool is_advertisement(Arena *arena, const char *path)
{
    const char *target = alias_target(arena, path);
    return target && text_equal(path_name(target), "AppInstallerPythonRedirector.exe");
}

const char *os_program_at(Arena *arena, const char *path)
{
    if (!text_ends_with(text_lower(arena, path), ".exe"))
        path = text_format(arena, "%s.exe", path);
    return os_is_file(path) && !is_advertisement(arena, path) ? os_absolute_path(arena, path)
                                                              : NULL;
}

bool os_is_bare_name(const char *text)
{
    return !strpbrk(text, "/\\:");
}

bool os_own_program(Arena *arena, const char **path, Error *err)
{
    wchar_t *own = arena_alloc(arena, LONGEST_PATH, sizeof *own);
    *path = GetModuleFileNameW(NULL, own, LONGEST_PATH)
                ? os_real_path(arena, path_from_wide(arena, own))
                : NULL;
    return *path || fail_windows(err, "find", "qpkg.exe");
}
