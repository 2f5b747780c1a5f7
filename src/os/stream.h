/* Bytes that pass piece by piece, from a source to a sink. */
#pragma once

#include "os/os.h"

/* Hands out bytes piece by piece. A piece lasts until the next call; an empty one is the end. */
typedef struct {
    bool (*next)(void *state, Bytes *piece, Error *err);
    void *state;
} ByteSource;

typedef struct {
    bool (*put)(void *state, Bytes piece, Error *err);
    void *state;
} ByteSink;

/* Hands out `*rest` as one piece, and empties it. */
ByteSource source_from_bytes(Bytes *rest);
ByteSink sink_into_file(OsFile *file);
ByteSink sink_into_buffer(Buffer *buffer);
/* From where the file stands to its end. */
bool file_read_into(OsFile *file, ByteSink sink, Error *err);
