#include "os/os.h"

#include "os/posix/failure.h"
#include "os/posix/lease.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { HOLDER_SIZE = 192 };

static void own_name_write(char holder[HOLDER_SIZE])
{
    char machine[128] = "";
    gethostname(machine, sizeof machine - 1);
    snprintf(holder, HOLDER_SIZE, "process %ld on %s", (long)getpid(), machine);
}

static bool wait_for_holder(int handle, const Events *events)
{
    char holder[HOLDER_SIZE] = "";
    bool named = pread(handle, holder, sizeof holder - 1, 0) > 0;
    event_emit(events, EVENT_WAITING, "%s", named ? holder : "another qpkg");
    while (flock(handle, LOCK_EX) != 0)
        if (errno != EINTR)
            return false;
    return true;
}

static bool lock_take(OsLock *lock, const Events *events, Error *err)
{
    int handle = (int)lock->file.handle;
    char holder[HOLDER_SIZE];
    own_name_write(holder);
    if (flock(handle, LOCK_EX | LOCK_NB) != 0) {
        if (errno == ENOSYS || errno == ENOLCK || errno == ENOTSUP)
            return lease_take(lock->file.path, holder, events, &lock->lease, err);
        if (errno != EWOULDBLOCK || !wait_for_holder(handle, events))
            return fail_errno(err, "lock", lock->file.path);
    }
    /* The text only serves those who wait, so it is never stale enough to block anyone. */
    ssize_t written = pwrite(handle, holder, strlen(holder) + 1, 0);
    (void)written;
    return true;
}

bool os_lock(const char *path, const Events *events, OsLock *lock, Error *err)
{
    int handle = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (handle < 0)
        return fail_errno(err, "lock", path);
    *lock = (OsLock){.file = {handle, path}};
    if (lock_take(lock, events, err))
        return true;
    close(handle);
    return false;
}

void os_confirm_lock(const OsLock *lock)
{
    if (lock->lease)
        lease_confirm(lock->lease);
}

void os_unlock(OsLock *lock)
{
    if (lock->lease)
        lease_return(lock->lease);
    os_close(&lock->file);
}
