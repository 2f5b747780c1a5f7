/* Loads the keys that a user names, and asks for their passwords. */
#pragma once

#include "engine/context.h"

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
/* For a new key: from QPKG_KEY_PASSWORD, or typed twice. */
bool keys_choose_password(Context *context, const char **password, Error *err);
