#include "os/os.h"

#include "os/posix/failure.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool os_open(const char *path, OsFile *file, Error *err)
{
    /* Without O_NONBLOCK, opening a pipe would wait for its writer. */
    int handle = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (handle < 0)
        return fail_errno(err, "open", path);
    struct stat status;
    if (fstat(handle, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(handle);
        return fail(err, "`%s` is not a regular file", path);
    }
    *file = (OsFile){handle, path};
    return true;
}

bool os_create(const char *path, OsPrivacy privacy, OsFile *file, Error *err)
{
    mode_t mode = privacy == OS_OWNER_ONLY ? 0600 : 0666;
    int handle = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (handle < 0)
        return fail_errno(err, "create", path);
    *file = (OsFile){handle, path};
    return true;
}

bool os_read(OsFile *file, void *buffer, size_t size, size_t *got, Error *err)
{
    for (*got = 0; *got < size;) {
        ssize_t count = read((int)file->handle, (char *)buffer + *got, size - *got);
        if (count == 0)
            break;
        if (count > 0)
            *got += (size_t)count;
        else if (errno != EINTR)
            return fail_errno(err, "read", file->path);
    }
    return true;
}

bool os_write(OsFile *file, Bytes bytes, Error *err)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t count = write((int)file->handle, bytes.data + done, bytes.size - done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return fail_errno(err, "write", file->path);
    }
    return true;
}

bool os_flush(OsFile *file, Error *err)
{
    return fsync((int)file->handle) == 0 || fail_errno(err, "flush", file->path);
}

void os_close(OsFile *file)
{
    close((int)file->handle);
}

static bool read_all(Arena *arena, OsFile *file, size_t limit, Bytes *contents, Error *err)
{
    struct stat status;
    if (fstat((int)file->handle, &status) != 0)
        return fail_errno(err, "read", file->path);
    /* Files under /proc claim to be empty. */
    size_t size = status.st_size ? (size_t)status.st_size : limit < 64 * KIB ? limit : 64 * KIB;
    if (size > limit)
        return fail(err, "`%s` is larger than the limit of %s", file->path,
                    text_size(arena, limit));
    char *data = arena_alloc(arena, size + 1, 1);
    contents->data = data;
    return os_read(file, data, size, &contents->size, err);
}

bool os_read_file(Arena *arena, const char *path, size_t limit, Bytes *contents, Error *err)
{
    OsFile file;
    if (!os_open(path, &file, err))
        return false;
    bool ok = read_all(arena, &file, limit, contents, err);
    os_close(&file);
    return ok;
}

static bool map_open_file(OsFile *file, Bytes *contents, Error *err)
{
    struct stat status;
    if (fstat((int)file->handle, &status) != 0)
        return fail_errno(err, "read", file->path);
    *contents = (Bytes){"", (size_t)status.st_size};
    if (contents->size == 0)
        return true;
    contents->data = mmap(NULL, contents->size, PROT_READ, MAP_PRIVATE, (int)file->handle, 0);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): libc's own constant */
    return contents->data != MAP_FAILED || fail_errno(err, "read", file->path);
}

bool os_map_file(const char *path, Bytes *contents, Error *err)
{
    OsFile file;
    if (!os_open(path, &file, err))
        return false;
    bool ok = map_open_file(&file, contents, err);
    os_close(&file);
    return ok;
}

void os_unmap_file(Bytes contents)
{
    if (contents.size)
        munmap((void *)contents.data, contents.size);
}
