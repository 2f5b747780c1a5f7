#include "engine/keys.h"

#include "base/path.h"
#include "builder/output.h"
#include "registry/signed_file.h"

#include <inttypes.h>
#include <string.h>

#define PASSWORD_VARIABLE "QPKG_KEY_PASSWORD"
#define VARIABLE_PREFIX "env:"

/* A secret that was pasted or piped in often has what its file had around it. */
static const char *password_in(Arena *arena, const char *variable)
{
    const char *value = os_variable(arena, variable);
    if (!value)
        return NULL;
    value = bytes_skip_bom(bytes_of(value)).data;
    size_t length = strlen(value);
    while (length && strchr("\r\n", value[length - 1]))
        length--;
    return text_slice(arena, value, length);
}

static bool password_get(Context *context, const char *question, const char **password, Error *err)
{
    *password = password_in(context->arena, PASSWORD_VARIABLE);
    if (!*password && context->ask)
        *password = context->ask(context->arena, question, OS_HIDE_TYPING);
    return (*password && (*password)[0]) || fail(err, "no password was given for the key");
}

static bool password_choose(Context *context, const char **password, Error *err)
{
    const char *again;
    if (!password_get(context, "Password for the new key: ", password, err) ||
        !password_get(context, "The same again: ", &again, err))
        return fail_with_hint(err, "set " PASSWORD_VARIABLE ", or pass `--no-password`");
    return text_equal(*password, again) || fail(err, "the two passwords differ");
}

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
        (has_password && !password_choose(context, &password, err)))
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

static bool is_variable(const char *source)
{
    return text_starts_with(source, VARIABLE_PREFIX);
}

/* Of its file or its variable. */
static const char *name_of(const char *source)
{
    return is_variable(source) ? source + strlen(VARIABLE_PREFIX) : source;
}

/* An error names its source, so a source must not be the secret itself. */
static bool source_check(Arena *arena, const char *source, Error *err)
{
    const char *text = name_of(source);
    if (!is_secret_key(arena, bytes_of(text)) && !strstr(text, "untrusted comment:"))
        return true;
    error_set(err, ERROR_USAGE, "a key's text was given in place of its file's name");
    return fail_with_hint(err, "for a key in the variable NAME, write `env:NAME`, with no `$`");
}

static bool source_read(Arena *arena, const char *source, Bytes *bytes, Error *err)
{
    if (!is_variable(source))
        return os_read_file(arena, source, 16 * KIB, bytes, err) ||
               fail_with_hint(err, "`qpkg keygen NAME` makes a key");
    const char *value = os_variable(arena, name_of(source));
    *bytes = bytes_of(value ? value : "");
    if (value)
        return true;
    error_set(err, ERROR_OTHER, "the variable `%s` is not set, or is empty", name_of(source));
    return fail_with_hint(err, "set it to what the key's file holds; in CI, check that this job is "
                               "given the secret");
}

bool keys_load_public(Arena *arena, const char *source, PublicKey *key, Error *err)
{
    Bytes bytes;
    if (public_key_parse(arena, bytes_of(source), key, err))
        return true;
    return source_check(arena, source, err) && source_read(arena, source, &bytes, err) &&
           (public_key_parse(arena, bytes, key, err) ||
            fail_while(err, "could not read the key `%s`", source));
}

TextList keys_variables(Arena *arena, TextList sources)
{
    TextList names = {0};
    FOR_EACH (Text, source, sources)
        if (is_variable(*source))
            LIST_PUSH(arena, &names, name_of(*source));
    return names;
}

static bool secret_load(Context *context, const char *source, SecretKey *key, Error *err)
{
    Arena *arena = context->arena;
    const char *own = is_variable(source) ? text_format(arena, "%s_PASSWORD", name_of(source))
                                          : PASSWORD_VARIABLE;
    const char *password = password_in(arena, own);
    Bytes bytes;
    if (!source_read(arena, source, &bytes, err))
        return false;
    if (!password && secret_key_needs_password(arena, bytes) &&
        !password_get(context, text_format(arena, "Password for %s: ", source), &password, err))
        return fail_with_hint(err, "set %s, or run this on a terminal", own);
    return secret_key_parse(arena, bytes, password, key, err);
}

bool keys_load_secret(Context *context, TextList sources, SecretKeys *keys, Error *err)
{
    *keys = (SecretKeys){0};
    FOR_EACH (Text, source, sources) {
        SecretKey key;
        if (!source_check(context->arena, *source, err))
            return false;
        if (!secret_load(context, *source, &key, err))
            return fail_while(err, "could not read the key `%s`", *source);
        *keys = secret_keys_join(context->arena, *keys, (SecretKeys){&key, 1, 1});
    }
    return true;
}

bool keys_load_either(Context *context, TextList sources, PublicKeys *publics, SecretKeys *secrets,
                      Error *err)
{
    Arena *arena = context->arena;
    FOR_EACH (Text, source, sources) {
        Bytes bytes;
        PublicKey key;
        SecretKeys secret = {0};
        bool is_secret = source_read(arena, *source, &bytes, err) && is_secret_key(arena, bytes);
        if (is_secret ? !keys_load_secret(context, (TextList){source, 1, 1}, &secret, err)
                      : !keys_load_public(arena, *source, &key, err))
            return false;
        LIST_PUSH(arena, publics, is_secret ? secret.items[0].public : key);
        *secrets = secret_keys_join(arena, *secrets, secret);
    }
    return true;
}

static const char *test_note_path(Arena *arena, const char *archive)
{
    return text_format(arena, "%s" TESTED_SUFFIX, archive);
}

bool keys_note_test(Arena *arena, const char *archive, bool has_passed, Error *err)
{
    const char *path = test_note_path(arena, archive);
    ArchiveSeal seal;
    Prehash prehash;
    if (!has_passed)
        return output_remove(arena, path, OUTPUT_TEST_NOTE, err);
    return output_check(arena, path, OUTPUT_TEST_NOTE, err) &&
           seal_file(arena, archive, &seal, &prehash, err) &&
           os_replace_file(path, bytes_of(seal.digest), err);
}

static bool has_passed_test(Arena *arena, const char *archive, const ArchiveSeal *seal)
{
    Bytes note;
    Error ignored;
    return os_read_file(arena, test_note_path(arena, archive), KIB, &note, &ignored) &&
           text_equal(note.data, seal->digest);
}

/* The archive is not opened: nothing that a recipe made is parsed next to a key. */
static bool archive_sign(Arena *arena, const char *path, const SecretKey *key, Error *err)
{
    ArchiveSeal seal;
    Prehash prehash;
    const char *name = path_name(os_absolute_path(arena, path));
    if (!text_ends_with(path, ".qpkg") || strpbrk(name, "\t\r\n")) {
        error_set(err, ERROR_USAGE, "`%s` is not named as an archive is", path);
        return fail_with_hint(err, "give the `.qpkg` files that `qpkg build` made");
    }
    const char *beside = text_format(arena, "%s" SIGNATURE_SUFFIX, path);
    if (!output_check(arena, beside, OUTPUT_SIGNATURE, err) ||
        !seal_file(arena, path, &seal, &prehash, err))
        return false;
    const char *comment =
        text_format(arena, "timestamp:%" PRId64 "\tfile:%s\thashed\ttest:%s", os_now(), name,
                    has_passed_test(arena, path, &seal) ? "passed" : "not-run");
    Signature signature = signature_make(arena, key, &prehash, comment);
    return os_replace_file(beside, signature_print(arena, &signature), err);
}

bool op_sign(Context *context, TextList archives, const SecretKey *key, Error *err)
{
    FOR_EACH (Text, path, archives)
        if (!archive_sign(context->arena, *path, key, err))
            return false;
    return true;
}
