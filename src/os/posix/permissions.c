#include "os/posix/permissions.h"

#include "os/os.h"
#include "os/posix/failure.h"

#include <sys/stat.h>
#include <unistd.h>

/* It belongs to the process, as the umask does. */
static OsPermissions setting;

bool permissions_favour_group(unsigned mode, unsigned bits)
{
    return (mode >> 3 & ~mode & bits) != 0;
}

OsPermissions os_permit_like(const char *path)
{
    setting.umask = umask(077);
    OsPermissions earlier = setting;
    unsigned granted = 0;
    struct stat status;
    if (stat(path, &status) == 0) {
        /* Who may read the file may also enter folders. */
        granted = (status.st_mode & 0066U) | (status.st_mode & 0044U) >> 2;
        setting.has_group = permissions_favour_group(status.st_mode, 06);
        setting.group = status.st_gid;
        setting.group_bits |= earlier.umask & granted & 0070;
    }
    umask((mode_t)(earlier.umask & ~granted));
    return earlier;
}

void os_restore_permissions(OsPermissions earlier)
{
    setting = earlier;
    umask((mode_t)earlier.umask);
}

void permissions_give_group(const char *path)
{
    struct stat status;
    if (!setting.has_group || lstat(path, &status) != 0 || status.st_gid == setting.group ||
        lchown(path, (uid_t)-1, setting.group) == 0)
        return;
    unsigned withheld = setting.group_bits & ~((status.st_mode & 0007U) << 3);
    chmod(path, (mode_t)(status.st_mode & 07777 & ~withheld));
}

/* Only root can keep the owner, and some file systems have no modes. Neither is a failure. */
void os_copy_permissions(const char *from, OsFile *to)
{
    int handle = (int)to->handle;
    struct stat status;
    if (stat(from, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    bool has_group = fchown(handle, status.st_uid, status.st_gid) == 0 ||
                     fchown(handle, (uid_t)-1, status.st_gid) == 0;
    /* Another group gets no more than everyone does. */
    unsigned others = status.st_mode & 0006U,
             group = has_group ? status.st_mode & 0060U : others << 3;
    fchmod(handle, (mode_t)(0600 | group | others));
}

bool os_is_executable(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && (status.st_mode & S_IXUSR);
}

bool os_lacks_run_bit(const char *path)
{
    return !os_is_executable(path);
}

bool os_make_executable(const char *path, Error *err)
{
    struct stat status;
    return (stat(path, &status) == 0 &&
            chmod(path, (mode_t)((status.st_mode & 0777U) | (status.st_mode & 0444U) >> 2)) == 0) ||
           fail_errno(err, "set the run bit of", path);
}
