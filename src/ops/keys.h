/* Keys on disk, and signing with them. */
#pragma once

#include "ops/context.h"

/* Writes `STEM.key` and `STEM.pub`, and never over an existing key. */
bool op_keygen(Context *context, const char *stem, bool has_password, PublicKey *key, Error *err);
/* Writes each archive's `.minisig`. */
bool op_sign(Context *context, TextList archives, const SecretKey *key, Error *err);

/* From a `.pub` file, or from its one line given in place of a path. */
bool keys_load_public(Arena *arena, const char *path, PublicKey *key, Error *err);
/* A password comes from QPKG_KEY_PASSWORD, or else from the user. */
bool keys_load_secret(Context *context, TextList paths, SecretKeys *keys, Error *err);

/* Whether an archive's test ran differs by machine, so it is noted beside the archive, for the
 * signature's trusted comment. */
bool keys_note_test(Arena *arena, const char *archive, bool has_passed, Error *err);
