/* Flushes files, folders and whole disks. Only Linux can start a flush without waiting, or flush
 * one file system and say if that failed. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): glibc's name */
#include "os/os.h"

#include "os/posix/failure.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

/* On macOS, fsync leaves the bytes in the drive's cache. It is all that network shares offer. */
static bool handle_flush(int handle)
{
#ifdef __APPLE__
    if (fcntl(handle, F_FULLFSYNC) == 0)
        return true;
    if (errno != ENOTSUP && errno != ENOTTY && errno != EINVAL)
        return false;
#endif
    return fsync(handle) == 0;
}

bool os_flush(OsFile *file, Error *err)
{
    return handle_flush((int)file->handle) || fail_errno(err, "flush", file->path);
}

bool os_flush_folder(const char *path, Error *err)
{
    int handle = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (handle < 0)
        return fail_errno(err, "open", path);
    /* Some network file systems cannot flush a folder, and say EINVAL. */
    bool ok = handle_flush(handle) || errno == EINVAL || fail_errno(err, "flush", path);
    close(handle);
    return ok;
}

bool os_close_unflushed(OsFile *file, Error *err)
{
    return close((int)file->handle) == 0 || fail_errno(err, "write", file->path);
}

#ifdef __linux__

void os_flush_ahead(OsFile *file)
{
    sync_file_range((int)file->handle, 0, 0, SYNC_FILE_RANGE_WRITE);
}

/* Before Linux 5.8, syncfs succeeds even when a write has failed. */
static bool disk_flush_reports_failure(void)
{
    struct utsname system;
    if (uname(&system) != 0)
        return false;
    char *rest;
    long major = strtol(system.release, &rest, 10);
    return major > 5 || (major == 5 && *rest == '.' && strtol(rest + 1, NULL, 10) >= 8);
}

bool os_open_disk(const char *folder, OsFile *disk)
{
    if (!disk_flush_reports_failure())
        return false;
    *disk = (OsFile){open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC), folder};
    return disk->handle >= 0;
}

bool os_flush_disk(OsFile *disk, Error *err)
{
    return syncfs((int)disk->handle) == 0 || fail_errno(err, "flush", disk->path);
}

#endif
