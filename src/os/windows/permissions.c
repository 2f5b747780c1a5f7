/* New files inherit their permissions from the folder, whoever makes them. */
#include "os/os.h"

OsPermissions os_permit_like(const char *path)
{
    (void)path;
    return (OsPermissions){0};
}

void os_restore_permissions(OsPermissions earlier)
{
    (void)earlier;
}

void os_copy_permissions(const char *from, OsFile *to)
{
    (void)from;
    (void)to;
}

bool os_has_fewer_readers(const char *path, const char *model)
{
    (void)path;
    (void)model;
    return false;
}

bool os_add_readers(const char *path, const char *model, bool is_deep, Error *err)
{
    (void)path;
    (void)model;
    (void)is_deep;
    (void)err;
    return true;
}

bool os_is_executable(const char *path)
{
    (void)path;
    return false;
}

bool os_lacks_run_bit(const char *path)
{
    (void)path;
    return false;
}

bool os_make_executable(const char *path, Error *err)
{
    (void)path;
    (void)err;
    return true;
}
