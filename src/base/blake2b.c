#include "base/blake2b.h"

#include <string.h>

static const uint64_t initial[8] = {
    0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
    0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179,
};

static inline uint64_t word_at(const uint8_t *block, size_t index)
{
    const uint8_t *at = block + 8 * index;
    return (uint64_t)at[0] | (uint64_t)at[1] << 8 | (uint64_t)at[2] << 16 | (uint64_t)at[3] << 24 |
           (uint64_t)at[4] << 32 | (uint64_t)at[5] << 40 | (uint64_t)at[6] << 48 |
           (uint64_t)at[7] << 56;
}

static inline uint64_t rotate(uint64_t word, unsigned bits)
{
    return word >> bits | word << (64 - bits);
}

/* Macros, so that every compiler keeps `v` in registers. */
#define HALF_MIX(a, b, c, d, word, first, second)                                                  \
    (v[a] += words[word], v[a] += v[b], v[d] = rotate(v[d] ^ v[a], first), v[c] += v[d],           \
     v[b] = rotate(v[b] ^ v[c], second))
#define MIX(a, b, c, d, x, y) (HALF_MIX(a, b, c, d, x, 32, 24), HALF_MIX(a, b, c, d, y, 16, 63))
#define ROUND(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)                                      \
    (MIX(0, 4, 8, 12, a, b), MIX(1, 5, 9, 13, c, d), MIX(2, 6, 10, 14, e, f),                      \
     MIX(3, 7, 11, 15, g, h), MIX(0, 5, 10, 15, i, j), MIX(1, 6, 11, 12, k, l),                    \
     MIX(2, 7, 8, 13, m, n), MIX(3, 4, 9, 14, o, p))

static void block_compress(Blake2b *hash, const uint8_t *block, size_t size, bool is_last)
{
    uint64_t words[16], v[16];
    for (size_t i = 0; i < 16; i++)
        words[i] = word_at(block, i);
    memcpy(v, hash->chain, sizeof hash->chain);
    memcpy(v + 8, initial, sizeof initial);
    hash->length += size;
    v[12] ^= hash->length;
    v[14] ^= is_last ? UINT64_MAX : 0;
    ROUND(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    ROUND(14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3);
    ROUND(11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4);
    ROUND(7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8);
    ROUND(9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13);
    ROUND(2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9);
    ROUND(12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11);
    ROUND(13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10);
    ROUND(6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5);
    ROUND(10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0);
    ROUND(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    ROUND(14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3);
    for (size_t i = 0; i < 8; i++)
        hash->chain[i] ^= v[i] ^ v[i + 8];
}

void blake2b_start(Blake2b *hash, size_t digest_size)
{
    *hash = (Blake2b){.digest_size = digest_size};
    memcpy(hash->chain, initial, sizeof initial);
    /* No key, and no tree. */
    hash->chain[0] ^= 0x01010000 | digest_size;
}

/* The last block is compressed in another way, so a full one waits until more follows. */
void blake2b_add(Blake2b *hash, Bytes bytes)
{
    for (size_t done = 0, count; done < bytes.size; done += count) {
        const uint8_t *next = (const uint8_t *)bytes.data + done;
        if (hash->filled == BLAKE2B_BLOCK_SIZE) {
            block_compress(hash, hash->block, BLAKE2B_BLOCK_SIZE, false);
            hash->filled = 0;
        }
        size_t left = bytes.size - done, room = BLAKE2B_BLOCK_SIZE - hash->filled;
        count = left < room ? left : room;
        if (left > BLAKE2B_BLOCK_SIZE && hash->filled == 0) {
            block_compress(hash, next, BLAKE2B_BLOCK_SIZE, false);
        } else {
            memcpy(hash->block + hash->filled, next, count);
            hash->filled += count;
        }
    }
}

void blake2b_finish(Blake2b *hash, uint8_t *digest)
{
    memset(hash->block + hash->filled, 0, BLAKE2B_BLOCK_SIZE - hash->filled);
    block_compress(hash, hash->block, hash->filled, true);
    for (size_t i = 0; i < hash->digest_size; i++)
        digest[i] = (uint8_t)(hash->chain[i / 8] >> 8 * (i % 8));
}
