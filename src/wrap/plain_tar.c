#include "wrap/plain_tar.h"

#include "wrap/tar.h"

#include <archive.h>
#include <archive_entry.h>

static la_ssize_t push(struct archive *archive, void *buffer, const void *data, size_t size)
{
    (void)archive;
    buffer_add(buffer, data, size);
    return (la_ssize_t)size;
}

static bool file_write(struct archive *archive, const PlainFile *file)
{
    struct archive_entry *header = archive_entry_new();
    la_ssize_t size = (la_ssize_t)file->contents.size;
    if (!header)
        return false;
    archive_entry_set_pathname(header, file->path);
    archive_entry_set_filetype(header, AE_IFREG);
    archive_entry_set_perm(header, 0644);
    archive_entry_set_size(header, size);
    bool ok = archive_write_header(archive, header) == ARCHIVE_OK &&
              (!size || archive_write_data(archive, file->contents.data, (size_t)size) == size);
    archive_entry_free(header);
    return ok;
}

static bool files_write(struct archive *archive, PlainFiles files, Buffer *tar, Error *err)
{
    if (archive_write_set_format_gnutar(archive) != ARCHIVE_OK ||
        archive_write_set_bytes_in_last_block(archive, 1) != ARCHIVE_OK ||
        archive_write_open(archive, tar, NULL, push, NULL) != ARCHIVE_OK)
        return fail(err, "libarchive could not start");
    FOR_EACH (const PlainFile, file, files) {
        if (!file_write(archive, file)) {
            const char *cause = archive_error_string(archive);
            return fail(err, "could not put `%s` in a tar: %s", file->path,
                        cause ? cause : "libarchive gave no reason");
        }
    }
    return archive_write_close(archive) == ARCHIVE_OK || fail(err, "could not end the tar");
}

bool plain_tar_print(Arena *arena, PlainFiles files, Bytes *tar, Error *err)
{
    struct archive *archive = archive_write_new();
    Buffer buffer = {.arena = arena};
    if (!archive)
        return fail(err, "libarchive could not start");
    bool ok = files_write(archive, files, &buffer, err);
    archive_write_free(archive);
    *tar = buffer_bytes(&buffer);
    return ok;
}

static bool take_all(void *rest, Bytes *piece, Error *err)
{
    (void)err;
    *piece = *(Bytes *)rest;
    ((Bytes *)rest)->size = 0;
    return true;
}

static bool files_read(Arena *arena, TarReader *reader, uint64_t room, PlainFiles *files,
                       Error *err)
{
    for (TarEntry entry; tar_next_entry(reader, &entry, err); room -= entry.size) {
        if (!entry.path)
            return true;
        if (!entry.is_regular_file || entry.size > room)
            return fail(err, "`%s` in it is not a plain file", entry.path);
        const char *path = text_copy(arena, entry.path);
        Buffer contents = {.arena = arena};
        for (Bytes piece = {.size = 1}; piece.size;) {
            if (!tar_next_piece(reader, &piece, err))
                return false;
            buffer_add(&contents, piece.size ? piece.data : "", piece.size);
        }
        LIST_PUSH(arena, files, (PlainFile){path, buffer_bytes(&contents)});
    }
    return false;
}

bool plain_tar_parse(Arena *arena, Bytes tar, PlainFiles *files, Error *err)
{
    TarReader *reader;
    Bytes rest = tar;
    *files = (PlainFiles){0};
    if (!tar_reader_open(arena, (ByteSource){.next = take_all, .state = &rest}, &reader, err))
        return false;
    bool ok = files_read(arena, reader, tar.size, files, err);
    tar_reader_close(reader);
    return ok;
}
