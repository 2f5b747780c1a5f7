#include "wrap/plain_tar.h"

#include "wrap/tar.h"

bool plain_tar_print(Arena *arena, NamedFiles files, Bytes *tar, Error *err)
{
    Buffer buffer = {.arena = arena};
    TarWriter *writer;
    if (!tar_writer_open(arena, sink_into_buffer(&buffer), TAR_SOURCES, &writer, err))
        return false;
    bool ok = true;
    FOR_EACH (const NamedFile, file, files)
        ok = ok && tar_add_file(writer, file->path, file->contents, err);
    ok = ok && tar_writer_finish(writer, err);
    tar_writer_close(writer);
    *tar = buffer_bytes(&buffer);
    return ok;
}

static bool files_read(Arena *arena, TarReader *reader, uint64_t room, NamedFiles *files,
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
        LIST_PUSH(arena, files, (NamedFile){path, buffer_bytes(&contents)});
    }
    return false;
}

bool plain_tar_parse(Arena *arena, Bytes tar, NamedFiles *files, Error *err)
{
    TarReader *reader;
    Bytes rest = tar;
    *files = (NamedFiles){0};
    if (!tar_reader_open(arena, source_from_bytes(&rest), &reader, err))
        return false;
    bool ok = files_read(arena, reader, tar.size, files, err);
    tar_reader_close(reader);
    return ok;
}
