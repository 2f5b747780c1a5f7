/* The metadata of The Update Framework 1.0: reading, writing and signing it. Parsing verifies
 * nothing; tuf/trust.h does that. */
#pragma once

#include "tuf/signers.h"

typedef enum { ROLE_ROOT, ROLE_TIMESTAMP, ROLE_SNAPSHOT, ROLE_TARGETS, ROLE_COUNT } Role;

const char *role_name(Role role);
/* `metadata/timestamp.json`, `metadata/3.targets.json` */
const char *role_file_path(Arena *arena, Role role, int64_t version);

/* A target, or metadata that other metadata lists. */
typedef struct {
    const char *name;
    int64_t version;    /* metadata only */
    int64_t length;     /* -1 when metadata leaves it out */
    const char *sha256; /* NULL when metadata leaves it out */
} TufFile;

typedef LIST(TufFile) TufFiles; /* sorted by name */

/* Where a target is stored, as `targets/packages/HASH.NAME.json`. */
const char *tuf_target_path(Arena *arena, const TufFile *target);
/* In place of any of that name. */
void tuf_files_put(Arena *arena, TufFiles *files, TufFile file);

typedef struct {
    PublicKey key;
    TextList packages; /* the names that it may publish; `*` stands for any characters */
} Builder;

typedef LIST(Builder) Builders;

Json *builders_json(Arena *arena, Builders builders);

typedef struct {
    const char *key_id;
    uint8_t bytes[CRYPTO_SIGNATURE_SIZE];
} TufSignature;

typedef struct {
    Role role;
    int64_t version, expires;
    Signers signers[ROLE_COUNT]; /* root */
    TufFiles files;              /* the other three */
    Builders builders;           /* targets */
    Builders retired_builders;   /* targets: they publish no more, but what they built stands */
    int64_t lifetime_days;       /* targets: how long each publication lasts; 0 if not said */
    const char *fingerprint;     /* targets: that of the registry's first root; NULL if not said */

    Bytes bytes;        /* the whole file */
    Bytes signed_bytes; /* the canonical form of `signed` */
    LIST(TufSignature) signatures;
    TextList signer_ids; /* of all signatures that were read, also those of other types */
} Metadata;

bool metadata_parse(Arena *arena, Bytes bytes, Role role, Metadata *metadata, Error *err);

/* How many different keys among `signers` have signed it. */
int64_t metadata_count_signatures(const Metadata *metadata, const Signers *signers);
/* For metadata with too few signatures: a key that has signed it, if the unsupported type of such
 * keys is all that is wrong. Else NULL. */
const UnsupportedKey *metadata_find_unsupported_signer(const Metadata *metadata,
                                                       const Signers *signers);

/* Fills in the bytes and signatures, signing with those of `keys` that are among `signers`. */
void metadata_sign(Arena *arena, Metadata *metadata, const Signers *signers, SecretKeys keys);
