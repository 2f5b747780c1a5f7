/* Outside Linux each file is flushed by itself. On Windows only an administrator may flush a
 * volume. */
#include "os/os.h"

#ifndef __linux__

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
