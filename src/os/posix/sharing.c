/* Stamps, hard links, clones and private folders. Only on Linux are files cloned. */
#include "os/sharing.h"

#include "base/path.h"

#include <sys/stat.h>
#include <unistd.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

static uint64_t nanoseconds_of(struct timespec time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

bool os_stamp(const char *path, OsStamp *stamp)
{
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    *stamp = (OsStamp){.device = (uint64_t)status.st_dev,
                       .number = status.st_ino,
                       .names = status.st_nlink,
                       .size = (uint64_t)status.st_size,
                       .modified = nanoseconds_of(status.st_mtim),
                       .changed = nanoseconds_of(status.st_ctim)};
    return true;
}

bool os_hard_link(const char *from, const char *to)
{
    return os_share_file(from, to);
}

#ifdef __linux__

#include <sys/ioctl.h>
#include <sys/xattr.h>

/* FICLONE, which older headers lack. */
#define LINUX_CLONE _IOW(0x94, 9, int)

bool os_clone(OsFile *from, OsFile *to)
{
    return ioctl((int)to->handle, LINUX_CLONE, (int)from->handle) == 0;
}

static bool has_access_list(const char *path)
{
    return lgetxattr(path, "system.posix_acl_access", NULL, 0) > 0;
}

#else

bool os_clone(OsFile *from, OsFile *to)
{
    (void)from;
    (void)to;
    return false;
}

static bool has_access_list(const char *path)
{
    (void)path;
    return false;
}

#endif

/* Many systems give each user a group of their own, with the user's number, and a umask that lets
 * it write. */
static bool lets_others_write(const struct stat *status)
{
    return status->st_mode & S_IWOTH ||
           (status->st_mode & S_IWGRP &&
            (status->st_gid != getegid() || status->st_gid != geteuid()));
}

bool os_may_stand_in(const char *path, const char *model, bool is_executable)
{
    struct stat status, wanted;
    if (lstat(path, &status) != 0 || lstat(model, &wanted) != 0)
        return false;
    unsigned run_bits = is_executable ? (wanted.st_mode & 0444U) >> 2 : 0;
    return status.st_mode == (wanted.st_mode | run_bits) && status.st_uid == wanted.st_uid &&
           status.st_gid == wanted.st_gid && !lets_others_write(&status) &&
           !has_access_list(path) && !has_access_list(model);
}

bool os_is_private(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && !S_ISLNK(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

static bool lies_in_foreign_folder(Arena *arena, const char *path)
{
    struct stat status;
    for (; stat(path, &status) != 0; path = path_parent(arena, path))
        if (text_equal(path, path_parent(arena, path)))
            return true;
    return status.st_uid != geteuid() && status.st_uid != 0;
}

bool os_make_private_folder(const char *path)
{
    Arena scratch = {0};
    const char *parent = path_parent(&scratch, path);
    Error ignored;
    if (!os_is_folder(path) && !lies_in_foreign_folder(&scratch, path) &&
        os_make_lasting_folders(parent, &ignored) && mkdir(path, 0700) == 0)
        os_flush_folder(parent, &ignored);
    arena_release(&scratch);
    return os_is_folder(path) && os_is_private(path);
}
