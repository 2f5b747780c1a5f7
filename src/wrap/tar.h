/* tar.zst as a stream. libarchive only turns bytes into entries and back: it is never given a path,
 * so it never touches the disk. */
#pragma once

#include "os/stream.h"

typedef struct TarReader TarReader;

typedef struct {
    const char *path; /* NULL after the last entry; lasts until the next */
    uint64_t size;
    bool is_regular_file;
} TarEntry;

/* An error of the source comes back as it is. */
bool tar_reader_open(Arena *arena, ByteSource source, TarReader **reader, Error *err);
bool tar_next_entry(TarReader *reader, TarEntry *entry, Error *err);
/* The entry's next bytes, which last until the next call; empty at its end. */
bool tar_next_piece(TarReader *reader, Bytes *piece, Error *err);
void tar_reader_close(TarReader *reader);

typedef struct TarWriter TarWriter;

/* Entries carry no time, owner or mode of this machine: the same files give the same bytes. */
bool tar_writer_open(Arena *arena, ByteSink sink, TarWriter **writer, Error *err);
/* Without compression, and with that time on each entry. */
bool tar_writer_open_plain(Arena *arena, ByteSink sink, int64_t time, TarWriter **writer,
                           Error *err);
bool tar_add_file(TarWriter *writer, const char *path, Bytes contents, Error *err);
/* Exactly `size` bytes must follow, through the sink. */
bool tar_add_header(TarWriter *writer, const char *path, uint64_t size, Error *err);
ByteSink sink_into_tar(TarWriter *writer);
bool tar_writer_finish(TarWriter *writer, Error *err);
void tar_writer_close(TarWriter *writer);
