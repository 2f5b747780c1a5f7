/* Decodes gzip, or zlib's format, piece by piece and in a fixed amount of memory. */
#pragma once

#include "base/error.h"

typedef struct GzipDecoder GzipDecoder;

/* All its memory lies in the arena, so it needs no closing. */
bool gzip_decoder_new(Arena *arena, GzipDecoder **decoder, Error *err);
/* Forgets the stream so far. */
void gzip_decoder_reset(GzipDecoder *decoder);
/* Takes bytes from the start of `*input`. Given any input and room, it takes or gives some. */
bool gzip_decode(GzipDecoder *decoder, Bytes *input, void *buffer, size_t size, size_t *got,
                 Error *err);
/* Whether the input so far is a whole stream, or several, and all of that has been given out. */
bool gzip_is_complete(const GzipDecoder *decoder);
