/* Keys on disk or in the environment, and signing with them. */
#pragma once

#include "engine/context.h"

/* Writes `STEM.key` and `STEM.pub`, and never over an existing key. */
bool op_keygen(Context *context, const char *stem, bool has_password, PublicKey *key, Error *err);
/* Writes each archive's `.minisig`. */
bool op_sign(Context *context, TextList archives, const SecretKey *key, Error *err);

/* A key's source is its file, or `env:NAME` for a variable that holds the same. A public key can
 * also be given as its one line. */
bool keys_load_public(Arena *arena, const char *source, PublicKey *key, Error *err);
/* A password comes from NAME_PASSWORD or QPKG_KEY_PASSWORD, or else from the user. */
bool keys_load_secret(Context *context, TextList sources, SecretKeys *keys, Error *err);
/* The NAME of each `env:NAME`. */
TextList keys_variables(Arena *arena, TextList sources);
/* Adds each to `publics`, and those that are secret keys to `secrets` too. */
bool keys_load_either(Context *context, TextList sources, PublicKeys *publics, SecretKeys *secrets,
                      Error *err);

#define TESTED_SUFFIX ".tested"

/* Whether an archive's test ran differs by machine, so it is noted beside the archive, for the
 * signature's trusted comment. */
bool keys_note_test(Arena *arena, const char *archive, bool has_passed, Error *err);
