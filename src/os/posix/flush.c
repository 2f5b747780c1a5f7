/* Only Linux can start a flush without waiting, or flush one file system and say if that failed. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): glibc's name */
#include "os/os.h"

#include "os/posix/failure.h"

#include <fcntl.h>
#include <unistd.h>

bool os_flush(OsFile *file, Error *err)
{
    return fsync((int)file->handle) == 0 || fail_errno(err, "flush", file->path);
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

bool os_open_disk(const char *folder, OsFile *disk)
{
    *disk = (OsFile){open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC), folder};
    return disk->handle >= 0;
}

bool os_flush_disk(OsFile *disk, Error *err)
{
    return syncfs((int)disk->handle) == 0 || fail_errno(err, "flush", disk->path);
}

#else

void os_flush_ahead(OsFile *file)
{
    (void)file;
}

bool os_open_disk(const char *folder, OsFile *disk)
{
    (void)folder;
    (void)disk;
    return false;
}

bool os_flush_disk(OsFile *disk, Error *err)
{
    return os_flush(disk, err);
}

#endif
