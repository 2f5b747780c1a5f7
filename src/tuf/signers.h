/* The keys that may sign for a role, and how many of them must. */
#pragma once

#include "format/minisign.h"
#include "wrap/json.h"

typedef struct {
    const char *id;
    uint8_t key[CRYPTO_PUBLIC_SIZE];
} TufKey;

/* The key as a root lists it. Its id is the SHA-256 of that. */
Json *signers_key_json(Arena *arena, const uint8_t key[CRYPTO_PUBLIC_SIZE]);

/* A key of another type than Ed25519. Its signatures count for nothing. */
typedef struct {
    const char *id, *type, *scheme;
} UnsupportedKey;

typedef struct {
    LIST(TufKey) keys;
    int64_t threshold;
    LIST(UnsupportedKey) unsupported;
} Signers;

Signers signers_of(Arena *arena, PublicKeys keys, int64_t threshold);
/* The keys of both, and the threshold of the first. */
Signers signers_join(Arena *arena, const Signers *a, const Signers *b);
bool signers_have(const Signers *signers, const PublicKey *key);
bool signers_have_id(const Signers *signers, const char *id);
bool signers_equal(const Signers *a, const Signers *b);
/* How many of `keys`, which are all different, are among them. */
int64_t signers_count_held(const Signers *signers, SecretKeys keys);
