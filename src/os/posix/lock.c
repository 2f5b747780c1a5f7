/* Locks a file with flock, and with a lease too where flock is not enough. */
#include "os/os.h"

#include "os/posix/failure.h"
#include "os/posix/lease.h"
#include "os/posix/permissions.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define HOLDER_PREFIX "process "

enum { HOLDER_SIZE = 192, MOST_REOPENINGS = 8 };

static void own_name_write(char holder[HOLDER_SIZE])
{
    char machine[128] = "";
    gethostname(machine, sizeof machine - 1);
    snprintf(holder, HOLDER_SIZE, HOLDER_PREFIX "%ld on %s", (long)getpid(), machine);
}

/* False for a file that somebody else wrote. That one serves as a lock too, and is left as it is.
 */
static bool holder_read(int handle, char holder[HOLDER_SIZE])
{
    memset(holder, 0, HOLDER_SIZE);
    ssize_t size = pread(handle, holder, HOLDER_SIZE - 1, 0);
    return size <= 0 || (text_starts_with(holder, HOLDER_PREFIX) && strlen(holder) < (size_t)size);
}

static bool wait_for_holder(int handle, const Events *events)
{
    char holder[HOLDER_SIZE];
    bool is_named = holder_read(handle, holder) && holder[0];
    event_emit(events, EVENT_WAITING, "%s", is_named ? holder : "another qpkg");
    while (flock(handle, LOCK_EX) != 0)
        if (errno != EINTR)
            return false;
    return true;
}

static bool file_lock(const char *path, const Events *events, int *handle, bool *lacks_locks,
                      Error *err)
{
    bool is_new = access(path, F_OK) != 0;
    *handle = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (*handle < 0)
        return fail_errno(err, "lock", path);
    if (is_new)
        permissions_give_group(path);
    if (flock(*handle, LOCK_EX | LOCK_NB) == 0)
        return true;
    *lacks_locks = errno == ENOSYS || errno == ENOLCK || errno == ENOTSUP;
    if (*lacks_locks || (errno == EWOULDBLOCK && wait_for_holder(*handle, events)))
        return true;
    error_from_errno(err, "lock", path);
    close(*handle);
    return false;
}

/* A copy made of hard links shares the file. Its holder removes it, and all open a new one. */
static bool must_reopen(int handle, const char *path)
{
    struct stat held, named;
    char holder[HOLDER_SIZE];
    if (fstat(handle, &held) != 0)
        return errno == ESTALE;
    if (stat(path, &named) != 0 || named.st_ino != held.st_ino)
        return true;
    return held.st_nlink > 1 && holder_read(handle, holder) && unlink(path) == 0;
}

/* The text only serves those who wait, so it is never stale enough to block anyone. */
static void holder_announce(int handle, const char *own_name)
{
    char holder[HOLDER_SIZE];
    if (holder_read(handle, holder)) {
        ssize_t written = pwrite(handle, own_name, strlen(own_name) + 1, 0);
        (void)written;
    }
}

static bool lock_take(const char *path, bool needs_lease, const Events *events, OsLock *lock,
                      Error *err)
{
    int handle;
    bool lacks_locks = false;
    for (int reopenings = 0;; reopenings++) {
        if (!file_lock(path, events, &handle, &lacks_locks, err))
            return false;
        if (reopenings == MOST_REOPENINGS || !must_reopen(handle, path))
            break;
        close(handle);
    }
    char own_name[HOLDER_SIZE];
    own_name_write(own_name);
    *lock = (OsLock){.file = {handle, path}};
    if ((needs_lease || lacks_locks || lease_is_in_use(path)) &&
        !lease_take(path, own_name, events, &lock->lease, err)) {
        close(handle);
        return false;
    }
    holder_announce(handle, own_name);
    return true;
}

bool os_lock(const char *path, const Events *events, OsLock *lock, Error *err)
{
    return lock_take(path, false, events, lock, err);
}

bool os_lock_across_machines(const char *path, const Events *events, OsLock *lock, Error *err)
{
    return lock_take(path, true, events, lock, err);
}

void os_confirm_lock(const OsLock *lock)
{
    if (lock->lease)
        lease_confirm(lock->lease);
}

void os_unlock(OsLock *lock)
{
    if (lock->lease)
        lease_release(lock->lease);
    /* Closing alone would leave it to a child that another thread has forked, until its exec. */
    flock((int)lock->file.handle, LOCK_UN);
    os_close(&lock->file);
}

bool os_is_locked(const char *path)
{
    int handle = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    bool is_locked = handle >= 0 && flock(handle, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (handle >= 0)
        close(handle);
    return is_locked || lease_is_in_use(path);
}
