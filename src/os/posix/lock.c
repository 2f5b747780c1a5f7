#include "os/os.h"

#include "os/posix/failure.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

/* The file's text only serves those who wait. The lock is the kernel's, so no text is ever stale
 * enough to block anyone. */
static void holder_announce(int handle)
{
    char machine[128] = "", holder[192];
    gethostname(machine, sizeof machine - 1);
    int length = snprintf(holder, sizeof holder, "process %ld on %s", (long)getpid(), machine);
    ssize_t written = pwrite(handle, holder, (size_t)length + 1, 0);
    (void)written;
}

static bool wait_for_holder(int handle, const Events *events)
{
    char holder[192] = "";
    bool named = pread(handle, holder, sizeof holder - 1, 0) > 0;
    event_emit(events, EVENT_WAITING, "%s", named ? holder : "another qpkg");
    while (flock(handle, LOCK_EX) != 0)
        if (errno != EINTR)
            return false;
    return true;
}

bool os_lock(const char *path, const Events *events, OsLock *lock, Error *err)
{
    int handle = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (handle < 0)
        return fail_errno(err, "lock", path);
    if (flock(handle, LOCK_EX | LOCK_NB) != 0 &&
        (errno != EWOULDBLOCK || !wait_for_holder(handle, events))) {
        error_from_errno(err, "lock", path);
        close(handle);
        return false;
    }
    holder_announce(handle);
    lock->file = (OsFile){handle, path};
    return true;
}

void os_unlock(OsLock *lock)
{
    os_close(&lock->file);
}
