#include "wrap/plain_tar.h"

#include "wrap/tar.h"

bool plain_tar_print_modes(Arena *arena, NamedFiles files, TextList executables, Bytes *tar,
                           Error *err)
{
    Buffer buffer = {.arena = arena};
    TarWriter *writer;
    if (!tar_writer_open(arena, sink_into_buffer(&buffer), TAR_SOURCES, &writer, err))
        return false;
    bool ok = true;
    ByteSink sink = sink_into_tar(writer);
    FOR_EACH (const NamedFile, file, files)
        ok = ok &&
             tar_add_entry(writer, file->path, file->contents.size,
                           text_list_has_sorted(executables, file->path), err) &&
             sink.put(sink.state, file->contents, err);
    ok = ok && tar_writer_finish(writer, err);
    tar_writer_close(writer);
    *tar = buffer_bytes(&buffer);
    return ok;
}

bool plain_tar_print(Arena *arena, NamedFiles files, Bytes *tar, Error *err)
{
    return plain_tar_print_modes(arena, files, (TextList){0}, tar, err);
}

static bool files_read(Arena *arena, TarReader *reader, uint64_t room, NamedFiles *files,
                       TextList *executables, Error *err)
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
        if (entry.is_executable)
            LIST_PUSH(arena, executables, path);
    }
    return false;
}

bool plain_tar_parse_modes(Arena *arena, Bytes tar, NamedFiles *files, TextList *executables,
                           Error *err)
{
    TarReader *reader;
    Bytes rest = tar;
    *files = (NamedFiles){0};
    *executables = (TextList){0};
    if (!tar_reader_open(arena, source_from_bytes(&rest), &reader, err))
        return false;
    bool ok = files_read(arena, reader, tar.size, files, executables, err);
    tar_reader_close(reader);
    return ok;
}

bool plain_tar_parse(Arena *arena, Bytes tar, NamedFiles *files, Error *err)
{
    return plain_tar_parse_modes(arena, tar, files, &(TextList){0}, err);
}
