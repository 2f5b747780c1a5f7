#include "wrap/zstd.h"

#include <archive.h>
#include <archive_entry.h>

/* A warning is a failure too: one of them announces an external `zstd` program. */
static bool check(struct archive *archive, int status, Error *err)
{
    if (status == ARCHIVE_OK)
        return true;
    const char *cause = archive_error_string(archive);
    return fail(err, "zstd failed: %s", cause ? cause : "libarchive gave no reason");
}

static la_ssize_t write_callback(struct archive *archive, void *buffer, const void *data,
                                 size_t size)
{
    (void)archive;
    buffer_add(buffer, data, size);
    return (la_ssize_t)size;
}

static bool frame_write(struct archive *archive, struct archive_entry *entry, Bytes plain,
                        Buffer *compressed, Error *err)
{
    archive_entry_set_filetype(entry, AE_IFREG);
    return check(archive, archive_write_set_format_raw(archive), err) &&
           check(archive, archive_write_add_filter_zstd(archive), err) &&
           check(archive, archive_write_set_bytes_per_block(archive, 0), err) &&
           check(archive, archive_write_open(archive, compressed, NULL, write_callback, NULL),
                 err) &&
           check(archive, archive_write_header(archive, entry), err) &&
           (archive_write_data(archive, plain.data, plain.size) == (la_ssize_t)plain.size ||
            check(archive, ARCHIVE_FATAL, err)) &&
           check(archive, archive_write_close(archive), err);
}

bool zstd_compress(Arena *arena, Bytes plain, Bytes *compressed, Error *err)
{
    struct archive *archive = archive_write_new();
    struct archive_entry *entry = archive_entry_new();
    Buffer buffer = {.arena = arena};
    bool ok = archive && entry ? frame_write(archive, entry, plain, &buffer, err)
                               : fail(err, "libarchive could not start");
    archive_entry_free(entry);
    archive_write_free(archive);
    *compressed = buffer_bytes(&buffer);
    return ok;
}

static bool frame_read(struct archive *archive, Bytes compressed, size_t limit, Buffer *plain,
                       Error *err)
{
    struct archive_entry *entry;
    if (!check(archive, archive_read_support_filter_zstd(archive), err) ||
        !check(archive, archive_read_support_format_raw(archive), err) ||
        !check(archive, archive_read_open_memory(archive, compressed.data, compressed.size), err) ||
        !check(archive, archive_read_next_header(archive, &entry), err))
        return false;
    for (;;) {
        const void *data;
        size_t size;
        la_int64_t offset;
        int status = archive_read_data_block(archive, &data, &size, &offset);
        if (status != ARCHIVE_OK)
            return status == ARCHIVE_EOF || check(archive, status, err);
        if (size > limit - plain->size)
            return fail(err, "unpacked, it is larger than the limit of %zu MiB", limit / MIB);
        buffer_add(plain, data, size);
    }
}

bool zstd_decompress(Arena *arena, Bytes compressed, size_t limit, Bytes *plain, Error *err)
{
    struct archive *archive = archive_read_new();
    Buffer buffer = {.arena = arena};
    bool ok = archive ? frame_read(archive, compressed, limit, &buffer, err)
                      : fail(err, "libarchive could not start");
    archive_read_free(archive);
    *plain = buffer_bytes(&buffer);
    return ok;
}
