/* Keys and archive signatures, in the formats of minisign. */
#pragma once

#include "wrap/crypto.h"

enum { KEY_ID_SIZE = 8 };

typedef struct {
    uint8_t id[KEY_ID_SIZE];
    uint8_t key[CRYPTO_PUBLIC_SIZE];
} PublicKey;

typedef struct {
    PublicKey public;
    uint8_t secret[CRYPTO_SECRET_SIZE];
} SecretKey;

typedef LIST(PublicKey) PublicKeys;
typedef LIST(SecretKey) SecretKeys;

PublicKeys public_keys_of(Arena *arena, SecretKeys keys);
const SecretKey *secret_keys_find(SecretKeys keys, const uint8_t public[CRYPTO_PUBLIC_SIZE]);
/* Each key once. */
SecretKeys secret_keys_join(Arena *arena, SecretKeys a, SecretKeys b);

SecretKey key_generate(void);
/* As minisign shows it. */
const char *key_id_text(Arena *arena, const uint8_t id[KEY_ID_SIZE]);

/* The one line of base64, `RW...`. */
const char *public_key_line(Arena *arena, const PublicKey *key);
Bytes public_key_print(Arena *arena, const PublicKey *key);
/* A `.pub` file, or just its line. */
bool public_key_parse(Arena *arena, Bytes bytes, PublicKey *key, Error *err);

/* With a NULL password the key is stored in the clear. */
bool secret_key_print(Arena *arena, const SecretKey *key, const char *password, Bytes *bytes,
                      Error *err);
bool is_secret_key(Arena *arena, Bytes bytes);
bool secret_key_needs_password(Arena *arena, Bytes bytes);
bool secret_key_parse(Arena *arena, Bytes bytes, const char *password, SecretKey *key, Error *err);

/* What is signed is the file's BLAKE2b-512. */
typedef struct {
    uint8_t bytes[CRYPTO_LONG_DIGEST_SIZE];
} Prehash;

typedef struct {
    uint8_t key_id[KEY_ID_SIZE];
    uint8_t of_file[CRYPTO_SIGNATURE_SIZE], of_comment[CRYPTO_SIGNATURE_SIZE];
    const char *trusted_comment;
} Signature;

Signature signature_make(Arena *arena, const SecretKey *key, const Prehash *prehash,
                         const char *trusted_comment);
Bytes signature_print(Arena *arena, const Signature *signature);
bool signature_parse(Arena *arena, Bytes bytes, Signature *signature, Error *err);
bool signature_names_key(const Signature *signature, const PublicKey *key);
bool signature_holds(Arena *arena, const Signature *signature, const PublicKey *key,
                     const Prehash *prehash);
