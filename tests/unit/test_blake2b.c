/* BLAKE2b at every length up to five blocks, in pieces of every size up to two. The digests of all
 * those digests are from Python's hashlib. */
#include "expect.h"
#include "wrap/crypto.h"

enum { LONGEST = 5 * BLAKE2B_BLOCK_SIZE };

static const struct {
    size_t digest_size;
    const char *digest;
} cases[] = {
    {CRYPTO_DIGEST_SIZE, "48a5b4e289c074d2e14ab6c1bfab6892df9669958f9f76f7f9b50e796f04e361"},
    {CRYPTO_LONG_DIGEST_SIZE, "037f7b24ff4b487503b60a83bf8f9ab6f2eca71440b12d6c6251a0172b47125b"},
};

static void digest_add(Hasher *all, Bytes bytes, size_t piece_size, size_t digest_size)
{
    uint8_t digest[CRYPTO_LONG_DIGEST_SIZE];
    Hasher one;
    hasher_start(&one, digest_size);
    for (size_t at = 0; at < bytes.size; at += piece_size) {
        size_t left = bytes.size - at;
        hasher_add(&one, (Bytes){bytes.data + at, left < piece_size ? left : piece_size});
    }
    hasher_finish(&one, digest);
    hasher_add(all, (Bytes){(const char *)digest, digest_size});
}

int main(void)
{
    Arena arena = {0};
    uint8_t data[LONGEST];
    for (size_t i = 0; i < sizeof data; i++)
        data[i] = (uint8_t)(i * 7 % 251);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (size_t piece_size = 1; piece_size <= 2 * BLAKE2B_BLOCK_SIZE + 1; piece_size++) {
            Hasher all;
            hasher_start(&all, CRYPTO_DIGEST_SIZE);
            for (size_t size = 0; size <= LONGEST; size++)
                digest_add(&all, (Bytes){(const char *)data, size}, piece_size,
                           cases[i].digest_size);
            EXPECT(text_equal(hasher_finish_hex(&arena, &all), cases[i].digest), cases[i].digest);
        }
    }
    arena_release(&arena);
    return failures != 0;
}
