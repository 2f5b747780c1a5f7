#include "engine/keys.h"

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

bool keys_choose_password(Context *context, const char **password, Error *err)
{
    const char *again;
    if (!password_get(context, "Password for the new key: ", password, err) ||
        !password_get(context, "The same again: ", &again, err))
        return fail_with_hint(err, "set " PASSWORD_VARIABLE ", or pass `--no-password`");
    return text_equal(*password, again) || fail(err, "the two passwords differ");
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
        if (is_secret ? !keys_load_secret(context, TEXT_LIST(*source), &secret, err)
                      : !keys_load_public(arena, *source, &key, err))
            return false;
        LIST_PUSH(arena, publics, is_secret ? secret.items[0].public : key);
        *secrets = secret_keys_join(arena, *secrets, secret);
    }
    return true;
}
