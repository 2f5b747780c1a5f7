/* Digests, Ed25519 and the encodings that go with them. */
#pragma once

#include "base/blake2b.h"
#include "base/error.h"

enum {
    CRYPTO_PUBLIC_SIZE = 32,
    CRYPTO_SECRET_SIZE = 64,
    CRYPTO_SIGNATURE_SIZE = 64,
    CRYPTO_DIGEST_SIZE = 32,      /* BLAKE2b-256, which qpkg's own formats use */
    CRYPTO_LONG_DIGEST_SIZE = 64, /* BLAKE2b-512, which minisign signs */
    CRYPTO_SALT_SIZE = 32,
};

/* Once, before anything else here. */
bool crypto_start(Error *err);

/* BLAKE2b of what arrives in pieces. */
typedef Blake2b Hasher;

void hasher_start(Hasher *hasher, size_t digest_size);
void hasher_add(Hasher *hasher, Bytes bytes);
void hasher_finish(Hasher *hasher, uint8_t *digest);
const char *hasher_finish_hex(Arena *arena, Hasher *hasher);

/* SHA-256 of what arrives in pieces, for the formats of others. */
typedef struct {
    uint64_t state[16];
} Sha256;

void sha256_start(Sha256 *sha);
void sha256_add(Sha256 *sha, Bytes bytes);
void sha256_finish(Sha256 *sha, uint8_t digest[CRYPTO_DIGEST_SIZE]);

/* In hex. */
const char *crypto_digest(Arena *arena, Bytes bytes);
const char *crypto_sha256(Arena *arena, Bytes bytes);

void crypto_random(void *bytes, size_t size);
void crypto_wipe(void *bytes, size_t size);
void crypto_new_key(uint8_t public_key[CRYPTO_PUBLIC_SIZE], uint8_t secret[CRYPTO_SECRET_SIZE]);
void crypto_make_signature(const uint8_t secret[CRYPTO_SECRET_SIZE], Bytes message,
                           uint8_t signature[CRYPTO_SIGNATURE_SIZE]);
bool crypto_verify_signature(const uint8_t public_key[CRYPTO_PUBLIC_SIZE], Bytes message,
                             const uint8_t signature[CRYPTO_SIGNATURE_SIZE]);

typedef struct {
    uint8_t salt[CRYPTO_SALT_SIZE];
    uint64_t operations, memory;
} ScryptCost;

bool crypto_stretch_password(const char *password, const ScryptCost *cost, uint8_t *stream,
                             size_t size, Error *err);

const char *hex_encode(Arena *arena, const void *bytes, size_t size);
const char *base64_encode(Arena *arena, const void *bytes, size_t size);
/* False unless the text holds exactly `size` bytes. */
bool hex_decode(const char *text, void *bytes, size_t size);
bool base64_decode(const char *text, void *bytes, size_t size);
