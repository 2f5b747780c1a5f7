/* Locks a file with LockFileEx. */
#include "os/windows/win32.h"

#include <stdio.h>
#include <string.h>

#define HOLDER_PREFIX "process "

enum { HOLDER_SIZE = 192 };

/* Locked bytes cannot be read, so the lock is on one that lies far behind the holder's name. */
#define LOCKED_BYTE ((OVERLAPPED){.OffsetHigh = 1})

static bool lock_take(HANDLE handle, DWORD flags)
{
    return LockFileEx(handle, LOCKFILE_EXCLUSIVE_LOCK | flags, 0, 1, 0, &LOCKED_BYTE);
}

/* False for a file that somebody else wrote. That one serves as a lock too, and is left as it is.
 */
static bool holder_read(HANDLE handle, char holder[HOLDER_SIZE])
{
    DWORD size = 0;
    memset(holder, 0, HOLDER_SIZE);
    ReadFile(handle, holder, HOLDER_SIZE - 1, &size, &(OVERLAPPED){0});
    return size == 0 || (text_starts_with(holder, HOLDER_PREFIX) && strlen(holder) < size);
}

static void holder_announce(HANDLE handle)
{
    char machine[MAX_COMPUTERNAME_LENGTH * 4] = "", holder[HOLDER_SIZE];
    if (!holder_read(handle, holder))
        return;
    GetComputerNameA(machine, &(DWORD){sizeof machine});
    int length =
        snprintf(holder, sizeof holder, HOLDER_PREFIX "%lu on %s", GetCurrentProcessId(), machine);
    WriteFile(handle, holder, (DWORD)length + 1, &(DWORD){0}, &(OVERLAPPED){0});
}

static bool wait_for_holder(HANDLE handle, const Events *events)
{
    char holder[HOLDER_SIZE];
    bool is_named = holder_read(handle, holder) && holder[0];
    event_emit(events, EVENT_WAITING, "%s", is_named ? holder : "another qpkg");
    return lock_take(handle, 0);
}

static bool lock_file_open(const char *path, HANDLE *handle, Error *err)
{
    Arena scratch = {0};
    const wchar_t *wide = wide_from_path(&scratch, path);
    BusyRetry retry = USUAL_RETRY;
    do
        *handle = CreateFileW(wide, GENERIC_READ | GENERIC_WRITE, SHARE_ALL, NULL, OPEN_ALWAYS,
                              FILE_FLAG_OPEN_REPARSE_POINT, NULL);
    while (*handle == INVALID_HANDLE_VALUE && GetLastError() != ERROR_ACCESS_DENIED &&
           busy_retry_wait(&retry));
    bool ok = *handle != INVALID_HANDLE_VALUE || fail_windows(err, "lock", path);
    arena_release(&scratch);
    return ok;
}

bool os_lock(const char *path, const Events *events, OsLock *lock, Error *err)
{
    HANDLE handle;
    if (!lock_file_open(path, &handle, err))
        return false;
    if (!lock_take(handle, LOCKFILE_FAIL_IMMEDIATELY) &&
        (GetLastError() != ERROR_LOCK_VIOLATION || !wait_for_holder(handle, events))) {
        error_from_windows(err, "lock", path);
        CloseHandle(handle);
        return false;
    }
    holder_announce(handle);
    lock->file = (OsFile){(intptr_t)handle, path};
    return true;
}

/* A share's server keeps the locks of all its clients. */
bool os_lock_across_machines(const char *path, const Events *events, OsLock *lock, Error *err)
{
    return os_lock(path, events, lock, err);
}

void os_confirm_lock(const OsLock *lock)
{
    (void)lock;
}

void os_unlock(OsLock *lock)
{
    /* Closing alone frees it too, but whenever Windows gets round to it. */
    UnlockFileEx(file_handle(&lock->file), 0, 1, 0, &LOCKED_BYTE);
    os_close(&lock->file);
}

bool os_is_locked(const char *path)
{
    HANDLE handle = entry_open(path, GENERIC_READ, 0);
    if (handle == INVALID_HANDLE_VALUE)
        return false;
    bool is_free = lock_take(handle, LOCKFILE_FAIL_IMMEDIATELY);
    if (is_free)
        UnlockFileEx(handle, 0, 1, 0, &LOCKED_BYTE);
    CloseHandle(handle);
    return !is_free;
}
