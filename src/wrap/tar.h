/* A tar or tar.zst as a stream, and the writing of a zip. libarchive only turns bytes into entries
 * and back: it is never given a path, so it never touches the disk. */
#pragma once

#include "os/stream.h"

typedef struct TarReader TarReader;

typedef struct {
    const char *path; /* NULL after the last entry; lasts until the next */
    uint64_t size;
    bool is_regular_file, is_executable;
} TarEntry;

/* An error of the source comes back as it is. */
bool tar_reader_open(Arena *arena, ByteSource source, TarReader **reader, Error *err);
bool tar_next_entry(TarReader *reader, TarEntry *entry, Error *err);
/* The entry's next bytes, which last until the next call; empty at its end. */
bool tar_next_piece(TarReader *reader, Bytes *piece, Error *err);
void tar_reader_close(TarReader *reader);

typedef struct TarWriter TarWriter;

/* Entries carry no owner or mode of this machine, and no time but in a mirror. Digests rest on the
 * other formats: the same files must always give the same bytes. */
typedef enum {
    TAR_PACKAGE, /* pax and zstd */
    TAR_SOURCES, /* GNU's; not compressed, since zstd's output depends on its version */
    TAR_MIRROR,  /* pax; not compressed, so that it can be read where it lies */
    TAR_AS_ZIP,  /* a zip; deflated, since uv cannot stream a stored file whose size follows it */
} TarFormat;

bool tar_writer_open(Arena *arena, ByteSink sink, TarFormat format, TarWriter **writer, Error *err);
bool tar_add_file(TarWriter *writer, const char *path, Bytes contents, Error *err);
/* Exactly `size` bytes must follow, through the sink. */
bool tar_add_header(TarWriter *writer, const char *path, uint64_t size, Error *err);
/* The same, for a file that may have the run bit. */
bool tar_add_entry(TarWriter *writer, const char *path, uint64_t size, bool is_executable,
                   Error *err);
ByteSink sink_into_tar(TarWriter *writer);
bool tar_writer_finish(TarWriter *writer, Error *err);
void tar_writer_close(TarWriter *writer);
