#include "wrap/crypto.h"

#include <sodium.h>
#include <string.h>

_Static_assert(sizeof(crypto_hash_sha256_state) <= sizeof(Sha256), "Sha256 is small");

static const unsigned char *raw(Bytes bytes)
{
    return (const unsigned char *)bytes.data;
}

bool crypto_start(Error *err)
{
    return sodium_init() >= 0 || fail(err, "libsodium could not start");
}

void hasher_start(Hasher *hasher, size_t digest_size)
{
    blake2b_start(hasher, digest_size);
}

void hasher_add(Hasher *hasher, Bytes bytes)
{
    blake2b_add(hasher, bytes);
}

void hasher_finish(Hasher *hasher, uint8_t *digest)
{
    blake2b_finish(hasher, digest);
}

const char *hasher_finish_hex(Arena *arena, Hasher *hasher)
{
    uint8_t digest[CRYPTO_LONG_DIGEST_SIZE];
    hasher_finish(hasher, digest);
    return hex_encode(arena, digest, hasher->digest_size);
}

void sha256_start(Sha256 *sha)
{
    crypto_hash_sha256_init((void *)sha->state);
}

void sha256_add(Sha256 *sha, Bytes bytes)
{
    crypto_hash_sha256_update((void *)sha->state, raw(bytes), bytes.size);
}

void sha256_finish(Sha256 *sha, uint8_t digest[CRYPTO_DIGEST_SIZE])
{
    crypto_hash_sha256_final((void *)sha->state, digest);
}

const char *crypto_digest(Arena *arena, Bytes bytes)
{
    Hasher hasher;
    hasher_start(&hasher, CRYPTO_DIGEST_SIZE);
    hasher_add(&hasher, bytes);
    return hasher_finish_hex(arena, &hasher);
}

const char *crypto_sha256(Arena *arena, Bytes bytes)
{
    uint8_t digest[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(digest, raw(bytes), bytes.size);
    return hex_encode(arena, digest, sizeof digest);
}

void crypto_random(void *bytes, size_t size)
{
    randombytes_buf(bytes, size);
}

void crypto_wipe(void *bytes, size_t size)
{
    sodium_memzero(bytes, size);
}

void crypto_new_key(uint8_t public_key[CRYPTO_PUBLIC_SIZE], uint8_t secret[CRYPTO_SECRET_SIZE])
{
    crypto_sign_keypair(public_key, secret);
}

void crypto_make_signature(const uint8_t secret[CRYPTO_SECRET_SIZE], Bytes message,
                           uint8_t signature[CRYPTO_SIGNATURE_SIZE])
{
    crypto_sign_detached(signature, NULL, raw(message), message.size, secret);
}

bool crypto_verify_signature(const uint8_t public_key[CRYPTO_PUBLIC_SIZE], Bytes message,
                             const uint8_t signature[CRYPTO_SIGNATURE_SIZE])
{
    return crypto_sign_verify_detached(signature, raw(message), message.size, public_key) == 0;
}

bool crypto_stretch_password(const char *password, const ScryptCost *cost, uint8_t *stream,
                             size_t size, Error *err)
{
    return crypto_pwhash_scryptsalsa208sha256(stream, size, password, strlen(password), cost->salt,
                                              cost->operations, (size_t)cost->memory) == 0 ||
           fail(err, "there is not enough memory to derive a key from the password");
}

const char *hex_encode(Arena *arena, const void *bytes, size_t size)
{
    return sodium_bin2hex(arena_alloc(arena, size * 2 + 1, 1), size * 2 + 1, bytes, size);
}

const char *base64_encode(Arena *arena, const void *bytes, size_t size)
{
    size_t room = sodium_base64_encoded_len(size, sodium_base64_VARIANT_ORIGINAL);
    return sodium_bin2base64(arena_alloc(arena, room, 1), room, bytes, size,
                             sodium_base64_VARIANT_ORIGINAL);
}

bool hex_decode(const char *text, void *bytes, size_t size)
{
    size_t got;
    return sodium_hex2bin(bytes, size, text, strlen(text), NULL, &got, NULL) == 0 && got == size;
}

bool base64_decode(const char *text, void *bytes, size_t size)
{
    size_t got;
    return sodium_base642bin(bytes, size, text, strlen(text), NULL, &got, NULL,
                             sodium_base64_VARIANT_ORIGINAL) == 0 &&
           got == size;
}
