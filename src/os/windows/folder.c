/* Folders, and the names in them. */
#include "os/windows/win32.h"

#include "base/path.h"

#include <inttypes.h>
#include <stdatomic.h>

#define SECONDS_FROM_1601_TO_1970 INT64_C(11644473600)
enum { TICKS_PER_SECOND = 10000000 };

static OsEntry entry_describe(HANDLE handle)
{
    BY_HANDLE_FILE_INFORMATION status;
    if (GetFileType(handle) != FILE_TYPE_DISK || !GetFileInformationByHandle(handle, &status))
        return (OsEntry){.kind = OS_SPECIAL};
    FILETIME written = status.ftLastWriteTime;
    int64_t ticks = (int64_t)((uint64_t)written.dwHighDateTime << 32 | written.dwLowDateTime);
    OsKind kind = status.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? OS_FOLDER : OS_FILE;
    return (OsEntry){kind, (uint64_t)status.nFileSizeHigh << 32 | status.nFileSizeLow,
                     ticks / TICKS_PER_SECOND - SECONDS_FROM_1601_TO_1970,
                     kind == OS_FILE && status.nNumberOfLinks > 1};
}

OsEntry os_look(const char *path)
{
    HANDLE handle = entry_open(path, FILE_READ_ATTRIBUTES, 0);
    /* One of the Microsoft Store's aliases can be run, but not followed. */
    if (handle == INVALID_HANDLE_VALUE && GetLastError() == ERROR_CANT_ACCESS_FILE)
        handle = entry_open(path, FILE_READ_ATTRIBUTES, FILE_FLAG_OPEN_REPARSE_POINT);
    if (handle == INVALID_HANDLE_VALUE)
        return (OsEntry){.kind = OS_NOTHING};
    OsEntry entry = entry_describe(handle);
    CloseHandle(handle);
    return entry;
}

/* NULL above a drive or a share. */
static const char *folder_above(Arena *arena, const char *path)
{
    const char *absolute = os_absolute_path(arena, path);
    size_t root_parts = text_starts_with(absolute, "//") ? 2 : 1;
    return text_split(arena, absolute, '/').count > root_parts ? path_parent(arena, absolute)
                                                               : NULL;
}

bool os_can_write(const char *path)
{
    Arena scratch = {0};
    DWORD access = FILE_ADD_FILE;
    /* Anyone may make a folder in `C:\`, but not a file. */
    for (; path && os_look(path).kind == OS_NOTHING; access = FILE_ADD_SUBDIRECTORY)
        path = folder_above(&scratch, path);
    HANDLE handle = path ? entry_open(path, access, 0) : INVALID_HANDLE_VALUE;
    bool writable = handle != INVALID_HANDLE_VALUE
                        ? CloseHandle(handle)
                        : path && GetLastError() == ERROR_SHARING_VIOLATION;
    arena_release(&scratch);
    return writable;
}

static bool folder_make(Arena *arena, const char *path, Error *err)
{
    if (CreateDirectoryW(wide_from_path(arena, path), NULL))
        return true;
    error_from_windows(err, "create the folder", path);
    return os_is_folder(path);
}

bool os_make_folders(const char *path, Error *err)
{
    if (os_is_folder(path))
        return true;
    Arena scratch = {0};
    const char *parent = folder_above(&scratch, path);
    bool ok = (!parent || os_make_folders(parent, err)) && folder_make(&scratch, path, err);
    arena_release(&scratch);
    return ok;
}

bool os_make_unique_folder(Arena *arena, const char *parent, const char **path, Error *err)
{
    if (!os_make_folders(parent, err))
        return false;
    for (uint32_t number = GetCurrentProcessId() << 16 ^ GetTickCount();; number++) {
        *path = path_join(arena, parent, text_format(arena, "qpkg-%08" PRIx32, number));
        if (CreateDirectoryW(wide_from_path(arena, *path), NULL))
            return true;
        if (GetLastError() != ERROR_ALREADY_EXISTS)
            return fail_windows(err, "create a folder in", parent);
    }
}

const char *os_unique_digits(Arena *arena)
{
    static atomic_uint calls;
    FILETIME now;
    GetSystemTimeAsFileTime(&now);
    uint64_t moment = ((uint64_t)now.dwHighDateTime << 32 | now.dwLowDateTime) + calls++;
    return text_format(arena, "%016" PRIx64, moment ^ (uint64_t)GetCurrentProcessId() << 42);
}

/* A DLL that is loaded by one name could not be removed by the other. */
bool os_share_file(const char *from, const char *to)
{
    (void)from;
    (void)to;
    return false;
}

bool os_make_link(const char *path, const char *target, Error *err)
{
    Arena scratch = {0};
    DWORD flags = SYMBOLIC_LINK_FLAG_ALLOW_UNPRIVILEGED_CREATE;
    if (target[0] != '/' && os_is_folder(path_join(&scratch, path_parent(&scratch, path), target)))
        flags |= SYMBOLIC_LINK_FLAG_DIRECTORY;
    wchar_t *wide = wide_from_text(&scratch, target);
    for (wchar_t *at = wide; *at; at++)
        *at = *at == L'/' ? L'\\' : *at;
    bool ok = CreateSymbolicLinkW(wide_from_path(&scratch, path), wide, flags) ||
              fail_windows(err, "create the link", path);
    arena_release(&scratch);
    return ok;
}

bool os_rename(const char *from, const char *to, Error *err)
{
    Arena scratch = {0};
    const wchar_t *source = wide_from_path(&scratch, from), *target = wide_from_path(&scratch, to);
    BusyRetry retry = USUAL_RETRY;
    bool ok, is_folder = os_is_folder(from);
    do
        ok = MoveFileExW(source, target, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH);
    while (!ok && busy_retry_wait(&retry));
    if (!ok)
        error_from_windows(err, is_folder ? "move" : "put in place", is_folder ? from : to);
    arena_release(&scratch);
    return ok;
}

bool os_swap(const char *one, const char *other)
{
    (void)one;
    (void)other;
    return false;
}

bool os_flush_folder(const char *path, Error *err)
{
    /* NTFS can flush a folder. Other file systems and shares refuse, each in its own words. */
    HANDLE handle = entry_open(path, GENERIC_WRITE, 0);
    if (handle == INVALID_HANDLE_VALUE)
        return os_is_folder(path) || fail_windows(err, "open", path);
    FlushFileBuffers(handle);
    CloseHandle(handle);
    return true;
}
