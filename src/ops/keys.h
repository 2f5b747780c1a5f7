/* `qpkg keygen` and `sign`: makes a key pair, and signs archives with it. */
#pragma once

#include "engine/context.h"

/* Writes `STEM.key` and `STEM.pub`, and never over an existing key. */
bool op_keygen(Context *context, const char *stem, bool has_password, PublicKey *key, Error *err);
/* Writes each archive's `.minisig`. `*signer` is the public half of the key at `key_source`. */
bool op_sign(Context *context, TextList archives, const char *key_source, PublicKey *signer,
             Error *err);
