/* Folders, and the names in them. */
#include "os/os.h"

#include "base/path.h"
#include "os/posix/failure.h"
#include "os/posix/permissions.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

OsEntry os_look(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return (OsEntry){.kind = OS_NOTHING};
    OsKind kind = S_ISREG(status.st_mode)   ? OS_FILE
                  : S_ISDIR(status.st_mode) ? OS_FOLDER
                                            : OS_SPECIAL;
    return (OsEntry){kind, (uint64_t)status.st_size, status.st_mtime,
                     kind == OS_FILE && status.st_nlink > 1};
}

bool os_can_write(const char *path)
{
    Arena scratch = {0};
    while (access(path, F_OK) != 0 && errno == ENOENT && !text_equal(path, "."))
        path = path_parent(&scratch, path);
    bool writable = access(path, W_OK) == 0;
    arena_release(&scratch);
    return writable;
}

static bool folder_make(const char *path, Error *err)
{
    if (mkdir(path, 0777) != 0)
        return (errno == EEXIST && os_is_folder(path)) ||
               fail_errno(err, "create the folder", path);
    permissions_give_group(path);
    return true;
}

bool os_make_folders(const char *path, Error *err)
{
    if (os_is_folder(path))
        return true;
    Arena scratch = {0};
    const char *parent = path_parent(&scratch, path);
    bool ok = (text_equal(parent, path) || os_make_folders(parent, err)) && folder_make(path, err);
    arena_release(&scratch);
    return ok;
}

bool os_make_unique_folder(Arena *arena, const char *parent, const char **path, Error *err)
{
    if (!os_make_folders(parent, err))
        return false;
    *path = mkdtemp(text_format(arena, "%s/qpkg-XXXXXX", parent));
    return *path || fail_errno(err, "create a folder in", parent);
}

const char *os_unique_digits(Arena *arena)
{
    static atomic_uint calls;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t moment = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec + calls++;
    return text_format(arena, "%016" PRIx64, moment ^ (uint64_t)getpid() << 42);
}

bool os_share_file(const char *from, const char *to)
{
    return link(from, to) == 0;
}

bool os_make_link(const char *path, const char *target, Error *err)
{
    return symlink(target, path) == 0 || fail_errno(err, "create the link", path);
}

bool os_rename(const char *from, const char *to, Error *err)
{
    return rename(from, to) == 0 || fail_errno(err, "put in place", to);
}

bool os_remove(const char *path, Error *err)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return errno == ENOENT || fail_errno(err, "remove", path);
    if (!S_ISDIR(status.st_mode))
        return unlink(path) == 0 || errno == ENOENT || fail_errno(err, "remove", path);
    Arena scratch = {0};
    TextList names;
    bool ok = os_list_folder(&scratch, path, &names, err);
    FOR_EACH (Text, name, names)
        ok = ok && os_remove(path_join(&scratch, path, *name), err);
    arena_release(&scratch);
    return ok && os_remove_empty_folder(path, err);
}

bool os_remove_empty_folder(const char *path, Error *err)
{
    return rmdir(path) == 0 || errno == ENOENT || fail_errno(err, "remove", path);
}

void os_discard(const char *path)
{
    Error ignored;
    os_remove(path, &ignored);
}

bool os_is_held(const char *path)
{
    (void)path;
    return false;
}

const char *os_native_path(Arena *arena, const char *path)
{
    (void)arena;
    return path;
}

const char *os_real_path(Arena *arena, const char *path)
{
    char real[PATH_MAX];
    return realpath(path, real) ? text_copy(arena, real) : NULL;
}

const char *os_absolute_path(Arena *arena, const char *path)
{
    const char *absolute = path[0] == '/' ? "/" : os_real_path(arena, ".");
    if (!absolute)
        return path;
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        const char *part = text_slice(arena, path, length);
        if (text_equal(part, "..")) {
            /* Above a link lies the parent of what it points to. */
            const char *real = os_real_path(arena, absolute);
            absolute = path_parent(arena, real ? real : absolute);
        } else if (length && !text_equal(part, ".")) {
            absolute = path_join(arena, absolute, part);
        }
    }
    return absolute;
}
