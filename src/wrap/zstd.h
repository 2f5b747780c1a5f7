/* Zstandard for small files, through libarchive. */
#pragma once

#include "base/error.h"

bool zstd_compress(Arena *arena, Bytes plain, Bytes *compressed, Error *err);
/* Stops as soon as the result passes `limit` bytes. */
bool zstd_decompress(Arena *arena, Bytes compressed, size_t limit, Bytes *plain, Error *err);
