/* Hashes and verifies a local `.qpkg`, with its builder's signature beside it. */
#pragma once

#include "registry/archive_read.h"
#include "registry/layout.h"

typedef struct {
    const char *path;
    /* Every later read goes through this, so what is read is what was verified, whoever changes
     * the file meanwhile. */
    ArchiveAddress address;
    Prehash prehash;
    Signature signature;
    Bytes signature_bytes;
} SignedFile;

/* Reads a file once, for all that an index and a signature say of it. */
bool signed_file_hash(Arena *arena, const char *path, ArchiveHashes *hashes, Prehash *prehash,
                      Error *err);

/* Hashes it, and reads its signature. It may be opened only once signed_file_verify has passed. */
bool signed_file_read(Arena *arena, const char *path, const Events *events, SignedFile *file,
                      Error *err);
bool signed_file_verify(Arena *arena, const SignedFile *file, const PublicKey *signer, Error *err);
/* Reads all of it, and checks each file against the manifest. `expected` may be NULL. */
bool signed_file_check_contents(Arena *arena, const SignedFile *file, const Build *expected,
                                Manifest *manifest, Error *err);
