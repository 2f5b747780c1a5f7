#include "wrap/tar.h"

#include <archive.h>
#include <archive_entry.h>

/* What libarchive calls back cannot return an Error, so the stream keeps it. */
typedef struct {
    struct archive *archive;
    bool has_failed;
    Error failure;
} TarStream;

struct TarReader {
    TarStream stream;
    ByteSource source;
    int64_t offset; /* in the current entry */
};

struct TarWriter {
    TarStream stream;
    ByteSink sink;
    int64_t time; /* 0 for none */
    bool is_zip;
};

/* A warning is a failure too: one of them announces an external `zstd` program. */
static bool check(TarStream *stream, int status, const char *what, Error *err)
{
    if (stream->has_failed) {
        *err = stream->failure;
        return false;
    }
    if (status == ARCHIVE_OK)
        return true;
    const char *cause = archive_error_string(stream->archive);
    return fail(err, "%s: %s", what, cause ? cause : "libarchive gave no reason");
}

static bool check_read(TarReader *reader, int status, Error *err)
{
    return check(&reader->stream, status == ARCHIVE_EOF ? ARCHIVE_OK : status,
                 "it is not a well-formed tar.zst", err);
}

static la_ssize_t read_callback(struct archive *archive, void *state, const void **data)
{
    (void)archive;
    TarReader *reader = state;
    TarStream *stream = &reader->stream;
    Bytes piece = {0};
    stream->has_failed =
        stream->has_failed || !reader->source.next(reader->source.state, &piece, &stream->failure);
    *data = piece.data;
    return stream->has_failed ? ARCHIVE_FATAL : (la_ssize_t)piece.size;
}

bool tar_reader_open(Arena *arena, ByteSource source, TarReader **reader, Error *err)
{
    TarReader *opened = *reader = ARENA_NEW(arena, TarReader);
    struct archive *archive = opened->stream.archive = archive_read_new();
    opened->source = source;
    if (!archive)
        return fail(err, "libarchive could not start");
    bool ok =
        check(&opened->stream, archive_read_support_filter_zstd(archive),
              "this libarchive was built without zstd", err) &&
        check_read(opened, archive_read_support_format_tar(archive), err) &&
        check_read(opened, archive_read_open(archive, opened, NULL, read_callback, NULL), err);
    if (!ok)
        tar_reader_close(opened);
    return ok;
}

bool tar_next_entry(TarReader *reader, TarEntry *entry, Error *err)
{
    struct archive_entry *header;
    int status = archive_read_next_header(reader->stream.archive, &header);
    *entry = (TarEntry){0};
    reader->offset = 0;
    if (!check_read(reader, status, err))
        return false;
    if (status == ARCHIVE_EOF)
        return true;
    const char *path = archive_entry_pathname(header);
    entry->path = path ? path : "";
    entry->size = (uint64_t)archive_entry_size(header);
    entry->is_regular_file = archive_entry_filetype(header) == AE_IFREG &&
                             !archive_entry_hardlink(header) && !archive_entry_symlink(header);
    entry->is_executable = archive_entry_perm(header) & 0100;
    return true;
}

bool tar_next_piece(TarReader *reader, Bytes *piece, Error *err)
{
    const void *data = NULL;
    size_t size = 0;
    la_int64_t offset = 0;
    int status = archive_read_data_block(reader->stream.archive, &data, &size, &offset);
    *piece = (Bytes){data, status == ARCHIVE_OK ? size : 0};
    if (!check_read(reader, status, err))
        return false;
    if (piece->size && offset != reader->offset)
        return fail(err, "it holds a sparse file");
    reader->offset += (int64_t)piece->size;
    return true;
}

void tar_reader_close(TarReader *reader)
{
    archive_read_free(reader->stream.archive);
}

static bool check_write(TarWriter *writer, int status, Error *err)
{
    return check(&writer->stream, status, "could not write the archive", err);
}

static la_ssize_t write_callback(struct archive *archive, void *state, const void *data,
                                 size_t size)
{
    (void)archive;
    TarWriter *writer = state;
    TarStream *stream = &writer->stream;
    stream->has_failed =
        stream->has_failed ||
        !writer->sink.put(writer->sink.state, (Bytes){data, size}, &stream->failure);
    /* The zip writer would leak its compressor if it heard of a failure. `check` reports it. */
    return stream->has_failed && !writer->is_zip ? ARCHIVE_FATAL : (la_ssize_t)size;
}

/* zstd's output is the same for any number of threads but zero. */
#define ZSTD_OPTIONS "zstd:compression-level=12,zstd:threads=2"
#define ZIP_OPTIONS "zip:compression=deflate,zip:compression-level=1"

bool tar_writer_open(Arena *arena, ByteSink sink, TarFormat format, TarWriter **writer, Error *err)
{
    TarWriter *opened = *writer = ARENA_NEW(arena, TarWriter);
    struct archive *archive = opened->stream.archive = archive_write_new();
    opened->sink = sink;
    opened->is_zip = format == TAR_AS_ZIP;
    opened->time = format == TAR_MIRROR ? os_now() : 0;
    if (!archive)
        return fail(err, "libarchive could not start");
    int status = format == TAR_AS_ZIP    ? archive_write_set_format_zip(archive)
                 : format == TAR_SOURCES ? archive_write_set_format_gnutar(archive)
                                         : archive_write_set_format_pax_restricted(archive);
    bool ok = check_write(opened, status, err);
    if (format == TAR_AS_ZIP)
        ok = ok && check_write(opened, archive_write_set_options(archive, ZIP_OPTIONS), err);
    if (format == TAR_PACKAGE)
        ok = ok && check_write(opened, archive_write_add_filter_zstd(archive), err) &&
             check_write(opened, archive_write_set_options(archive, ZSTD_OPTIONS), err);
    ok = ok &&
         check_write(opened, archive_write_set_bytes_per_block(archive, (int)(256 * KIB)), err) &&
         check_write(opened, archive_write_set_bytes_in_last_block(archive, 1), err) &&
         check_write(opened, archive_write_open(archive, opened, NULL, write_callback, NULL), err);
    if (!ok)
        tar_writer_close(opened);
    return ok;
}

bool tar_add_entry(TarWriter *writer, const char *path, uint64_t size, bool is_executable,
                   Error *err)
{
    struct archive_entry *header = archive_entry_new();
    if (!header)
        return fail(err, "libarchive ran out of memory");
    archive_entry_set_pathname(header, path);
    archive_entry_set_filetype(header, AE_IFREG);
    archive_entry_set_perm(header, is_executable ? 0755 : 0644);
    archive_entry_set_size(header, (la_int64_t)size);
    if (writer->time)
        archive_entry_set_mtime(header, (time_t)writer->time, 0);
    bool ok = check_write(writer, archive_write_header(writer->stream.archive, header), err);
    archive_entry_free(header);
    return ok;
}

bool tar_add_header(TarWriter *writer, const char *path, uint64_t size, Error *err)
{
    return tar_add_entry(writer, path, size, false, err);
}

static bool put_in_tar(void *state, Bytes piece, Error *err)
{
    TarWriter *writer = state;
    for (size_t done = 0; done < piece.size;) {
        la_ssize_t count =
            archive_write_data(writer->stream.archive, piece.data + done, piece.size - done);
        if (!check_write(writer, count > 0 ? ARCHIVE_OK : ARCHIVE_FATAL, err))
            return false;
        done += (size_t)count;
    }
    return true;
}

ByteSink sink_into_tar(TarWriter *writer)
{
    return (ByteSink){put_in_tar, writer};
}

bool tar_add_file(TarWriter *writer, const char *path, Bytes contents, Error *err)
{
    return tar_add_header(writer, path, contents.size, err) && put_in_tar(writer, contents, err);
}

bool tar_writer_finish(TarWriter *writer, Error *err)
{
    return check_write(writer, archive_write_close(writer->stream.archive), err);
}

void tar_writer_close(TarWriter *writer)
{
    archive_write_free(writer->stream.archive);
}
