/* BLAKE2b without a key, as RFC 7693 defines it. An install hashes each byte of an archive twice,
 * and libsodium always takes its AVX2 code, which on Zen 5 is half as fast as plain C. */
#pragma once

#include "base/text.h"

enum { BLAKE2B_BLOCK_SIZE = 128 };

typedef struct {
    uint64_t chain[8];
    uint64_t length; /* of the blocks that have gone into `chain` */
    uint8_t block[BLAKE2B_BLOCK_SIZE];
    size_t filled, digest_size;
} Blake2b;

/* For a digest of 1 to 64 bytes. */
void blake2b_start(Blake2b *hash, size_t digest_size);
void blake2b_add(Blake2b *hash, Bytes bytes);
void blake2b_finish(Blake2b *hash, uint8_t *digest);
