/* A `.qpkg` on disk with its builder's signature beside it. */
#pragma once

#include "registry/verified_stream.h"

#define SIGNATURE_SUFFIX ".minisig"

typedef struct {
    const char *path;
    /* Every later read goes through this, so what is read is what was verified, whoever changes
     * the file meanwhile. */
    ArchiveAddress address;
    Prehash prehash;
    Signature signature;
    Bytes signature_bytes;
} SignedFile;

/* Reads and seals it. It may be opened only once signed_file_verify has passed. */
bool signed_file_read(Arena *arena, const char *path, const Events *events, SignedFile *file,
                      Error *err);
bool signed_file_verify(Arena *arena, const SignedFile *file, const PublicKey *signer, Error *err);
