/* Opens, reads, writes and maps files. */
#include "os/windows/win32.h"

/* One call moves less than 4 GiB, and far less on some network drives. */
#define LARGEST_TRANSFER (16 * MIB)

bool os_open(const char *path, OsFile *file, Error *err)
{
    BusyRetry retry = USUAL_RETRY;
    HANDLE handle;
    while ((handle = entry_open(path, GENERIC_READ, 0)) == INVALID_HANDLE_VALUE)
        if (GetLastError() == ERROR_ACCESS_DENIED || !busy_retry_wait(&retry))
            return fail_windows(err, "open", path);
    BY_HANDLE_FILE_INFORMATION status;
    if (GetFileType(handle) != FILE_TYPE_DISK || !GetFileInformationByHandle(handle, &status) ||
        status.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) {
        CloseHandle(handle);
        return fail(err, "`%s` is not a regular file", path);
    }
    *file = (OsFile){(intptr_t)handle, path};
    return true;
}

static bool open_to_write(const char *path, SECURITY_ATTRIBUTES *security, DWORD disposition,
                          OsFile *file, Error *err)
{
    Arena scratch = {0};
    const wchar_t *wide = wide_from_path(&scratch, path);
    BusyRetry retry = USUAL_RETRY;
    HANDLE handle;
    do
        handle = CreateFileW(wide, GENERIC_WRITE, SHARE_ALL, security, disposition,
                             FILE_ATTRIBUTE_NORMAL, NULL);
    while (handle == INVALID_HANDLE_VALUE && busy_retry_wait(&retry));
    bool ok = handle != INVALID_HANDLE_VALUE || fail_windows(err, "create", path);
    arena_release(&scratch);
    *file = (OsFile){(intptr_t)handle, path};
    return ok;
}

bool os_create(const char *path, OsPrivacy privacy, OsFile *file, Error *err)
{
    Arena scratch = {0};
    SECURITY_ATTRIBUTES security = {.nLength = sizeof security};
    bool ok =
        (privacy == OS_SHARED || private_descriptor(&scratch, "", &security.lpSecurityDescriptor) ||
         fail_windows(err, "create", path)) &&
        open_to_write(path, &security, CREATE_NEW, file, err);
    LocalFree(security.lpSecurityDescriptor);
    arena_release(&scratch);
    return ok;
}

bool os_open_to_extend_in_place(const char *path, uint64_t kept, OsFile *file, Error *err)
{
    if (!open_to_write(path, NULL, OPEN_ALWAYS, file, err))
        return false;
    if (os_seek(file, kept, err) &&
        (SetEndOfFile(file_handle(file)) || fail_windows(err, "write", path)))
        return true;
    os_close(file);
    return false;
}

bool os_size(OsFile *file, uint64_t *size, Error *err)
{
    LARGE_INTEGER told;
    if (!GetFileSizeEx(file_handle(file), &told))
        return fail_windows(err, "read", file->path);
    *size = (uint64_t)told.QuadPart;
    return true;
}

bool os_seek(OsFile *file, uint64_t offset, Error *err)
{
    LARGE_INTEGER place = {.QuadPart = (LONGLONG)offset};
    return SetFilePointerEx(file_handle(file), place, NULL, FILE_BEGIN) ||
           fail_windows(err, "read", file->path);
}

bool os_read(OsFile *file, void *buffer, size_t size, size_t *got, Error *err)
{
    DWORD count = 1;
    for (*got = 0; *got < size && count; *got += count)
        if (!ReadFile(file_handle(file), (char *)buffer + *got,
                      (DWORD)min(size - *got, LARGEST_TRANSFER), &count, NULL))
            return fail_windows(err, "read", file->path);
    return true;
}

bool os_write(OsFile *file, Bytes bytes, Error *err)
{
    DWORD count;
    for (size_t done = 0; done < bytes.size; done += count)
        if (!WriteFile(file_handle(file), bytes.data + done,
                       (DWORD)min(bytes.size - done, LARGEST_TRANSFER), &count, NULL))
            return fail_windows(err, "write", file->path);
    return true;
}

bool os_flush(OsFile *file, Error *err)
{
    return FlushFileBuffers(file_handle(file)) || fail_windows(err, "flush", file->path);
}

bool os_close_unflushed(OsFile *file, Error *err)
{
    return CloseHandle(file_handle(file)) || fail_windows(err, "write", file->path);
}

void os_close(OsFile *file)
{
    CloseHandle(file_handle(file));
}

bool os_map(OsFile *file, Bytes *contents, Error *err)
{
    uint64_t size;
    if (!os_size(file, &size, err))
        return false;
    *contents = (Bytes){"", (size_t)size};
    if (contents->size == 0)
        return true;
    HANDLE mapping = CreateFileMappingW(file_handle(file), NULL, PAGE_READONLY, 0, 0, NULL);
    if (!mapping)
        return fail_windows(err, "read", file->path);
    contents->data = MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, contents->size);
    bool ok = contents->data || fail_windows(err, "read", file->path);
    CloseHandle(mapping);
    return ok;
}

void os_unmap_file(Bytes contents)
{
    if (contents.size)
        UnmapViewOfFile(contents.data);
}
