#include "ops/keys.h"

#include "base/path.h"
#include "engine/keys.h"
#include "engine/signing.h"

#include <string.h>

/* All that is in a registry's folder is served. */
static bool folder_check(Arena *arena, const char *path, Error *err)
{
    const char *below = NULL;
    for (path = os_absolute_path(arena, path); strchr(path, '/') && !text_equal(path, below);) {
        below = path;
        path = path_parent(arena, path);
        const char *real = os_real_path(arena, path);
        if (os_is_file(path_join(arena, path, "metadata/1.root.json"))) {
            error_set(err, ERROR_OTHER, "`%s` is a registry, which would serve the key", path);
            return fail_with_hint(err, "make the key outside that folder");
        }
        path = real ? real : path;
    }
    return true;
}

bool op_keygen(Context *context, const char *stem, bool has_password, PublicKey *key, Error *err)
{
    Arena *arena = context->arena;
    const char *paths[] = {text_format(arena, "%s.key", stem), text_format(arena, "%s.pub", stem)};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (os_look(paths[i]).kind != OS_NOTHING) {
            error_set(err, ERROR_OTHER, "`%s` exists already", paths[i]);
            return fail_with_hint(err, "choose another name; a key that is replaced is lost");
        }
    }
    const char *password = NULL;
    if (!folder_check(arena, paths[0], err) ||
        (has_password && !keys_choose_password(context, &password, err)))
        return false;
    SecretKey secret = key_generate();
    Bytes bytes;
    *key = secret.public;
    bool ok = secret_key_print(arena, &secret, password, &bytes, err) &&
              os_make_lasting_folders(path_parent(arena, os_absolute_path(arena, paths[0])), err) &&
              os_create_file(paths[0], bytes, OS_OWNER_ONLY, err) &&
              os_create_file(paths[1], public_key_print(arena, key), OS_SHARED, err);
    crypto_wipe(&secret, sizeof secret);
    return ok;
}

bool op_sign(Context *context, TextList archives, const char *key_source, PublicKey *signer,
             Error *err)
{
    SecretKeys keys;
    if (!keys_load_secret(context, TEXT_LIST(key_source), &keys, err))
        return false;
    *signer = keys.items[0].public;
    FOR_EACH (Text, path, archives)
        if (!signing_sign_archive(context->arena, *path, keys.items, err))
            return false;
    return true;
}
