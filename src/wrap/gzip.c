#include "wrap/gzip.h"

#include <limits.h>

#define ZLIB_CONST
#include <zlib.h>

/* Added to the size of the window, it lets zlib take either header. */
enum { GZIP_OR_ZLIB = 32 };

struct GzipDecoder {
    z_stream stream;
    bool is_complete;
};

static void *memory_take(void *arena, unsigned count, unsigned size)
{
    return arena_alloc(arena, count, size);
}

static void memory_leave(void *arena, void *memory)
{
    (void)arena;
    (void)memory;
}

bool gzip_decoder_new(Arena *arena, GzipDecoder **decoder, Error *err)
{
    *decoder = ARENA_NEW(arena, GzipDecoder);
    (*decoder)->stream = (z_stream){.zalloc = memory_take, .zfree = memory_leave, .opaque = arena};
    return inflateInit2(&(*decoder)->stream, MAX_WBITS + GZIP_OR_ZLIB) == Z_OK ||
           fail(err, "zlib could not start");
}

void gzip_decoder_reset(GzipDecoder *decoder)
{
    inflateReset(&decoder->stream);
    decoder->is_complete = false;
}

static unsigned size_clamp(size_t size)
{
    return size < UINT_MAX ? (unsigned)size : UINT_MAX;
}

bool gzip_decode(GzipDecoder *decoder, Bytes *input, void *buffer, size_t size, size_t *got,
                 Error *err)
{
    z_stream *stream = &decoder->stream;
    if (decoder->is_complete && input->size)
        gzip_decoder_reset(decoder);
    stream->next_in = (const Bytef *)input->data;
    stream->avail_in = size_clamp(input->size);
    stream->next_out = buffer;
    stream->avail_out = size_clamp(size);
    int status = inflate(stream, Z_NO_FLUSH);
    size_t taken = size_clamp(input->size) - stream->avail_in;
    *input = (Bytes){input->data + taken, input->size - taken};
    *got = size_clamp(size) - stream->avail_out;
    decoder->is_complete = status == Z_STREAM_END;
    return status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR ||
           fail(err, "%s", stream->msg ? stream->msg : "zlib gave no reason");
}

bool gzip_is_complete(const GzipDecoder *decoder)
{
    return decoder->is_complete;
}
