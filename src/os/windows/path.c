/* Between qpkg's paths and Windows'. A drive's root is `C:/`, or `C:` as path_parent leaves it. */
#include "os/windows/win32.h"

#include <ctype.h>
#include <string.h>
#include <winioctl.h>

/* Windows wants room for a short file name behind a folder's. */
enum { SHORT_PATH_LIMIT = MAX_PATH - 13 };

wchar_t *wide_from_text(Arena *arena, const char *text)
{
    int count = MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0);
    wchar_t *wide = arena_alloc(arena, (size_t)count + 1, sizeof *wide);
    MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, count);
    return wide;
}

char *text_from_wide(Arena *arena, const wchar_t *wide)
{
    int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
    char *text = arena_alloc(arena, (size_t)size + 1, 1);
    WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, size, NULL, NULL);
    return text;
}

static bool starts_with_drive(const char *path)
{
    return isalpha((unsigned char)path[0]) && path[1] == ':';
}

/* `/C:/a` is what a `file://` URL holds. */
static char *plain_form(Arena *arena, const char *path)
{
    char *plain = text_replace_characters(text_copy(arena, path), "\\", '/');
    if (text_starts_with(plain, "//?/UNC/"))
        return text_format(arena, "/%s", plain + strlen("//?/UNC"));
    if (text_starts_with(plain, "//?/") && starts_with_drive(plain + 4))
        return plain + 4;
    return plain[0] == '/' && starts_with_drive(plain + 1) ? plain + 1 : plain;
}

const char *path_from_wide(Arena *arena, const wchar_t *wide)
{
    char *path = plain_form(arena, text_from_wide(arena, wide));
    if (starts_with_drive(path))
        path[0] = (char)toupper((unsigned char)path[0]);
    for (size_t length = strlen(path); length > strlen("C:/") && path[length - 1] == '/';)
        path[--length] = '\0';
    return path;
}

const char *os_absolute_path(Arena *arena, const char *path)
{
    const char *plain = plain_form(arena, path);
    bool is_drive = starts_with_drive(plain) && !plain[2];
    char *native =
        text_replace_characters(text_format(arena, "%s%s", plain, is_drive ? "/" : ""), "/", '\\');
    const wchar_t *wide = wide_from_text(arena, native);
    DWORD count = GetFullPathNameW(wide, 0, NULL, NULL);
    wchar_t *full = arena_alloc(arena, (size_t)count + 1, sizeof *full);
    return GetFullPathNameW(wide, count, full, NULL) ? path_from_wide(arena, full) : plain;
}

const char *os_native_path(Arena *arena, const char *path)
{
    const char *absolute = os_absolute_path(arena, path);
    bool is_device = text_starts_with(absolute, "//./") || text_starts_with(absolute, "//?/");
    bool is_share = text_starts_with(absolute, "//") && !is_device;
    const char *start = is_share ? "//?/UNC" : starts_with_drive(absolute) ? "//?/" : "";
    return text_replace_characters(text_format(arena, "%s%s", start, absolute + is_share), "/",
                                   '\\');
}

wchar_t *wide_from_path(Arena *arena, const char *path)
{
    return wide_from_text(arena, os_native_path(arena, path));
}

const char *path_for_programs(Arena *arena, const char *path)
{
    char *absolute = text_copy(arena, os_absolute_path(arena, path));
    return wcslen(wide_from_text(arena, absolute)) <= SHORT_PATH_LIMIT
               ? text_replace_characters(absolute, "/", '\\')
               : os_native_path(arena, path);
}

HANDLE entry_open(const char *path, DWORD access, DWORD flags)
{
    Arena scratch = {0};
    HANDLE handle = CreateFileW(wide_from_path(&scratch, path), access, SHARE_ALL, NULL,
                                OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS | flags, NULL);
    DWORD code = GetLastError();
    arena_release(&scratch);
    SetLastError(code);
    return handle;
}

const char *alias_target(Arena *arena, const char *path)
{
    struct {
        DWORD tag;
        WORD size, reserved;
        DWORD version;
        wchar_t texts[4096]; /* the package, its application, then the program */
    } alias = {0};
    HANDLE handle = entry_open(path, 0, FILE_FLAG_OPEN_REPARSE_POINT);
    if (handle == INVALID_HANDLE_VALUE)
        return NULL;
    DWORD got, room = sizeof alias - 4 * sizeof(wchar_t);
    bool ok = DeviceIoControl(handle, FSCTL_GET_REPARSE_POINT, NULL, 0, &alias, room, &got, NULL);
    CloseHandle(handle);
    if (!ok || alias.tag != IO_REPARSE_TAG_APPEXECLINK)
        return NULL;
    const wchar_t *application = alias.texts + wcslen(alias.texts) + 1;
    return path_from_wide(arena, application + wcslen(application) + 1);
}

const char *os_real_path(Arena *arena, const char *path)
{
    HANDLE handle = entry_open(path, 0, 0);
    if (handle == INVALID_HANDLE_VALUE)
        return alias_target(arena, path);
    DWORD count = GetFinalPathNameByHandleW(handle, NULL, 0, 0);
    wchar_t *real = arena_alloc(arena, (size_t)count + 1, sizeof *real);
    /* Some RAM disks and virtual drives cannot tell. */
    bool told = count && GetFinalPathNameByHandleW(handle, real, count + 1, 0);
    CloseHandle(handle);
    return told ? path_from_wide(arena, real) : os_absolute_path(arena, path);
}
