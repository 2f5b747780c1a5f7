#include "os/stream.h"

static bool take_all(void *rest, Bytes *piece, Error *err)
{
    (void)err;
    *piece = *(Bytes *)rest;
    ((Bytes *)rest)->size = 0;
    return true;
}

ByteSource source_from_bytes(Bytes *rest)
{
    return (ByteSource){take_all, rest};
}

static bool put_in_file(void *file, Bytes piece, Error *err)
{
    return os_write(file, piece, err);
}

ByteSink sink_into_file(OsFile *file)
{
    return (ByteSink){put_in_file, file};
}

static bool put_in_buffer(void *buffer, Bytes piece, Error *err)
{
    (void)err;
    buffer_add(buffer, piece.data, piece.size);
    return true;
}

ByteSink sink_into_buffer(Buffer *buffer)
{
    return (ByteSink){put_in_buffer, buffer};
}

bool file_read_into(OsFile *file, ByteSink sink, Error *err)
{
    char block[64 * KIB];
    for (size_t got = sizeof block; got == sizeof block;)
        if (!os_read(file, block, sizeof block, &got, err) ||
            !sink.put(sink.state, (Bytes){block, got}, err))
            return false;
    return true;
}
