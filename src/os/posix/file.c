/* Opens, reads, writes and maps files. */
#include "os/os.h"

#include "os/posix/failure.h"
#include "os/posix/permissions.h"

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
    if (privacy == OS_SHARED)
        permissions_give_group(path);
    *file = (OsFile){handle, path};
    return true;
}

bool os_open_to_extend_in_place(const char *path, uint64_t kept, OsFile *file, Error *err)
{
    int handle = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (handle < 0)
        return fail_errno(err, "create", path);
    permissions_give_group(path);
    *file = (OsFile){handle, path};
    if (ftruncate(handle, (off_t)kept) == 0)
        return true;
    error_from_errno(err, "write", path);
    close(handle);
    return false;
}

bool os_size(OsFile *file, uint64_t *size, Error *err)
{
    struct stat status;
    if (fstat((int)file->handle, &status) != 0)
        return fail_errno(err, "read", file->path);
    *size = (uint64_t)status.st_size;
    return true;
}

bool os_seek(OsFile *file, uint64_t offset, Error *err)
{
    return lseek((int)file->handle, (off_t)offset, SEEK_SET) >= 0 ||
           fail_errno(err, "read", file->path);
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

void os_close(OsFile *file)
{
    close((int)file->handle);
}

bool os_map(OsFile *file, Bytes *contents, Error *err)
{
    uint64_t size;
    if (!os_size(file, &size, err))
        return false;
    *contents = (Bytes){"", (size_t)size};
    if (contents->size == 0)
        return true;
    contents->data = mmap(NULL, contents->size, PROT_READ, MAP_PRIVATE, (int)file->handle, 0);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): libc's own constant */
    return contents->data != MAP_FAILED || fail_errno(err, "read", file->path);
}

void os_unmap_file(Bytes contents)
{
    if (contents.size)
        munmap((void *)contents.data, contents.size);
}
