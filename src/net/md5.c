#include "net/md5.h"

#include <string.h>

enum { BLOCK_SIZE = 64, LENGTH_SIZE = 8 };

/* The first 32 bits of the fraction of |sin(n)|, for n from 1. */
static const uint32_t sines[64] = {
    0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
    0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
    0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
    0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
    0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
    0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
    0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
    0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391,
};

static const uint8_t rotations[4][4] = {
    {7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};

/* Each round takes the block's words from `first` on, `stride` apart. */
static const struct {
    unsigned first, stride;
} word_orders[4] = {{0, 1}, {1, 5}, {5, 3}, {0, 7}};

static uint32_t round_mix(unsigned round, uint32_t b, uint32_t c, uint32_t d)
{
    return round == 0   ? (b & c) | (~b & d)
           : round == 1 ? (b & d) | (c & ~d)
           : round == 2 ? b ^ c ^ d
                        : c ^ (b | ~d);
}

static uint32_t word_read(const uint8_t *block, size_t index)
{
    const uint8_t *at = block + 4 * index;
    return at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

static void block_add(uint32_t state[4], const uint8_t *block)
{
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
    for (unsigned step = 0; step < 64; step++) {
        unsigned round = step / 16, bits = rotations[round][step % 4];
        unsigned index = (word_orders[round].first + word_orders[round].stride * step) % 16;
        uint32_t sum = a + round_mix(round, b, c, d) + sines[step] + word_read(block, index);
        a = d;
        d = c;
        c = b;
        b += sum << bits | sum >> (32 - bits);
    }
    state[0] += a;
    state[1] += b;
    state[2] += c;
    state[3] += d;
}

#define FIRST_STATE 0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476

/* Leaves out a last block that is not whole. */
static void blocks_add(uint32_t state[4], Bytes bytes)
{
    for (size_t at = 0; at + BLOCK_SIZE <= bytes.size; at += BLOCK_SIZE)
        block_add(state, (const uint8_t *)bytes.data + at);
}

/* `bytes` are the last of `total`. */
static Md5 digest_finish(uint32_t state[4], Bytes bytes, uint64_t total)
{
    size_t rest = bytes.size % BLOCK_SIZE, whole = bytes.size - rest;
    blocks_add(state, bytes);

    uint8_t tail[2 * BLOCK_SIZE] = {0};
    size_t tail_size = rest < BLOCK_SIZE - LENGTH_SIZE ? BLOCK_SIZE : 2 * BLOCK_SIZE;
    memcpy(tail, bytes.data + whole, rest);
    tail[rest] = 0x80;
    for (size_t i = 0; i < LENGTH_SIZE; i++)
        tail[tail_size - LENGTH_SIZE + i] = (uint8_t)(total * 8 >> 8 * i);
    blocks_add(state, (Bytes){(const char *)tail, tail_size});

    Md5 digest;
    for (size_t i = 0; i < sizeof digest.bytes; i++)
        digest.bytes[i] = (uint8_t)(state[i / 4] >> 8 * (i % 4));
    return digest;
}

Md5 md5_of(Bytes bytes)
{
    return digest_finish((uint32_t[]){FIRST_STATE}, bytes, bytes.size);
}

bool md5_of_file(OsFile *file, uint64_t start, uint64_t size, Md5 *md5, Error *err)
{
    uint32_t state[4] = {FIRST_STATE};
    char piece[1024 * BLOCK_SIZE];
    size_t got;
    if (!os_seek(file, start, err))
        return false;
    for (uint64_t left = size;; left -= got) {
        if (!os_read(file, piece, left < sizeof piece ? (size_t)left : sizeof piece, &got, err))
            return false;
        if (got < sizeof piece)
            break;
        blocks_add(state, (Bytes){piece, got});
    }
    *md5 = digest_finish(state, (Bytes){piece, got}, size);
    return true;
}
