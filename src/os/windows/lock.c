#include "os/windows/win32.h"

#include <stdio.h>

/* Locked bytes cannot be read, so the lock is on one that lies far behind the holder's name. */
static OVERLAPPED locked_byte(void)
{
    return (OVERLAPPED){.OffsetHigh = 1};
}

static bool lock_take(HANDLE handle, DWORD flags)
{
    OVERLAPPED place = locked_byte();
    return LockFileEx(handle, LOCKFILE_EXCLUSIVE_LOCK | flags, 0, 1, 0, &place);
}

static void holder_announce(HANDLE handle)
{
    char machine[MAX_COMPUTERNAME_LENGTH * 4] = "", holder[192];
    GetComputerNameA(machine, &(DWORD){sizeof machine});
    int length =
        snprintf(holder, sizeof holder, "process %lu on %s", GetCurrentProcessId(), machine);
    WriteFile(handle, holder, (DWORD)length + 1, &(DWORD){0}, &(OVERLAPPED){0});
}

static bool wait_for_holder(HANDLE handle, const Events *events)
{
    char holder[192] = "";
    ReadFile(handle, holder, sizeof holder - 1, &(DWORD){0}, NULL);
    event_emit(events, EVENT_WAITING, "%s", holder[0] ? holder : "another qpkg");
    return lock_take(handle, 0);
}

static bool lock_file_open(const char *path, HANDLE *handle, Error *err)
{
    Arena scratch = {0};
    const wchar_t *wide = wide_from_path(&scratch, path);
    Patience patience = USUAL_PATIENCE;
    do
        *handle = CreateFileW(wide, GENERIC_READ | GENERIC_WRITE, SHARE_ALL, NULL, OPEN_ALWAYS,
                              FILE_FLAG_OPEN_REPARSE_POINT, NULL);
    while (*handle == INVALID_HANDLE_VALUE && GetLastError() != ERROR_ACCESS_DENIED &&
           patience_wait(&patience));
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

void os_confirm_lock(const OsLock *lock)
{
    (void)lock;
}

void os_unlock(OsLock *lock)
{
    /* Closing alone frees it too, but whenever Windows gets round to it. */
    OVERLAPPED place = locked_byte();
    UnlockFileEx(file_handle(&lock->file), 0, 1, 0, &place);
    os_close(&lock->file);
}
