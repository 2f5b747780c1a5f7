#include "format/minisign.h"

#include "format/secret.h"

#include <string.h>

#define UNTRUSTED_COMMENT "untrusted comment: "
#define TRUSTED_COMMENT "trusted comment: "

/* minisign's own costs: a gigabyte, and a few seconds. A key that asks for far more is refused. */
#define SCRYPT_OPERATIONS ((uint64_t)1 << 25)
#define SCRYPT_MEMORY ((uint64_t)1 << 30)

/* The binary layouts. They hold only bytes, so they have no padding. */
typedef struct {
    char algorithm[2];
    PublicKey key;
} PublicRecord;

typedef struct {
    uint8_t id[KEY_ID_SIZE], secret[CRYPTO_SECRET_SIZE], checksum[CRYPTO_DIGEST_SIZE];
} SecretPart;

typedef struct {
    char algorithm[2], encryption[2], checksum_algorithm[2];
    uint8_t salt[CRYPTO_SALT_SIZE], operations[8], memory[8];
    SecretPart hidden;
} SecretRecord;

typedef struct {
    char algorithm[2];
    uint8_t key_id[KEY_ID_SIZE], signature[CRYPTO_SIGNATURE_SIZE];
} SignatureRecord;

_Static_assert(sizeof(PublicRecord) == 42 && sizeof(SecretRecord) == 158 &&
                   sizeof(SignatureRecord) == 74,
               "a record has padding");

static uint64_t little_endian_get(const uint8_t bytes[8])
{
    uint64_t number = 0;
    for (int i = 7; i >= 0; i--)
        number = number << 8 | bytes[i];
    return number;
}

static void little_endian_put(uint8_t bytes[8], uint64_t number)
{
    for (int i = 0; i < 8; i++)
        bytes[i] = (uint8_t)(number >> 8 * i);
}

/* The lines that count: all but the untrusted comment and empty ones. */
static TextList lines_of(Arena *arena, Bytes bytes)
{
    bytes = bytes_skip_bom(bytes);
    char *text = text_slice(arena, bytes.data, bytes.size);
    TextList lines = text_split(arena, text_replace_characters(text, "\r", '\n'), '\n');
    if (lines.count && text_starts_with(lines.items[0], "untrusted comment:"))
        return text_list_from(lines, 1);
    return lines;
}

/* A key is the last word, also where a form with one line has joined it to its comment. */
static bool record_read(Arena *arena, Bytes bytes, void *record, size_t size)
{
    TextList lines = lines_of(arena, bytes);
    if (lines.count > 1)
        return false;
    const char *line =
        lines.count ? lines.items[0] : text_trim(arena, text_slice(arena, bytes.data, bytes.size));
    const char *space = strrchr(line, ' ');
    return base64_decode(space ? space + 1 : line, record, size) && memcmp(record, "Ed", 2) == 0;
}

/* What other programs' keys and signatures are called, by the first row whose pattern fits. */
static const struct {
    const char *pattern, *title;
} other_formats[] = {
    {"*-----BEGIN SSH SIGNATURE*", "an SSH signature"},
    {"*-----BEGIN PGP SIGNATURE*", "an OpenPGP signature"},
    {"*-----BEGIN PGP PUBLIC KEY*", "an OpenPGP public key"},
    {"*-----BEGIN CERTIFICATE*", "an X.509 certificate"},
    {"*-----BEGIN *PUBLIC KEY-----*", "a public key in PEM"},
    {"*BEGIN SSH2 PUBLIC KEY*", "an SSH public key"},
    {"*ssh-* AAAA*", "an SSH public key"},
    {"*ecdsa-sha2-* AAAA*", "an SSH public key"},
    {"age1*", "an age public key"},
    {"*{*\"keytype\"*", "JSON with a TUF key"},
};

static const char *other_format_title(Arena *arena, Bytes bytes)
{
    const char *secret = secret_find(bytes), *text = text_slice(arena, bytes.data, bytes.size);
    /* A damaged key of minisign's own is no other format. */
    if (secret && !strstr(secret, "minisign"))
        return secret;
    for (size_t i = 0; i < COUNT_OF(other_formats); i++)
        if (text_matches(text, other_formats[i].pattern))
            return other_formats[i].title;
    return NULL;
}

static bool fail_as_not(Arena *arena, Bytes bytes, const char *wanted, Error *err)
{
    SecretRecord record;
    if (bytes_are_utf16(bytes)) {
        error_set(err, ERROR_OTHER, "the file is UTF-16, as PowerShell's `>` writes it");
        return fail_with_hint(err, "save it as UTF-8");
    }
    if (record_read(arena, bytes, &record, sizeof(PublicRecord)))
        return fail(err, "it is a public key (`.pub`), not a %s", wanted);
    if (record_read(arena, bytes, &record, sizeof(SecretRecord)))
        return fail(err, "it is a secret key (`.key`), not a %s", wanted);
    const char *other = other_format_title(arena, bytes);
    if (other) {
        error_set(err, ERROR_OTHER, "it is %s, and qpkg takes only minisign's Ed25519 %ss", other,
                  wanted);
        return fail_with_hint(err, "`qpkg keygen NAME` makes such keys, and `qpkg build --sign` "
                                   "signs with them");
    }
    TextList lines = lines_of(arena, bytes);
    error_set(err, ERROR_OTHER, "it is not a %s in minisign's format", wanted);
    if (bytes.size == 0)
        error_detail(err, "the file is empty");
    FOR_EACH (Text, line, lines)
        if (text_starts_with(*line, "#") || text_starts_with(*line, "// "))
            return fail_with_hint(
                err, "the only comment may be the first line, after `untrusted comment:`");
    return fail_with_hint(err, "copy the file again, just as it was made");
}

SecretKey key_generate(void)
{
    SecretKey key;
    crypto_random(key.public.id, KEY_ID_SIZE);
    crypto_new_key(key.public.key, key.secret);
    return key;
}

PublicKeys public_keys_of(Arena *arena, SecretKeys keys)
{
    PublicKeys publics = {0};
    FOR_EACH (const SecretKey, key, keys)
        LIST_PUSH(arena, &publics, key->public);
    return publics;
}

const SecretKey *secret_keys_find(SecretKeys keys, const uint8_t public[CRYPTO_PUBLIC_SIZE])
{
    FOR_EACH (const SecretKey, key, keys)
        if (memcmp(key->public.key, public, CRYPTO_PUBLIC_SIZE) == 0)
            return key;
    return NULL;
}

SecretKeys secret_keys_join(Arena *arena, SecretKeys a, SecretKeys b)
{
    SecretKeys both = {0};
    for (size_t i = 0; i < a.count + b.count; i++) {
        const SecretKey *key = i < a.count ? &a.items[i] : &b.items[i - a.count];
        if (!secret_keys_find(both, key->public.key))
            LIST_PUSH(arena, &both, *key);
    }
    return both;
}

const char *key_id_text(Arena *arena, const uint8_t id[KEY_ID_SIZE])
{
    return text_format(arena, "%016llX", (unsigned long long)little_endian_get(id));
}

const char *public_key_line(Arena *arena, const PublicKey *key)
{
    PublicRecord record = {{'E', 'd'}, *key};
    return base64_encode(arena, &record, sizeof record);
}

Bytes public_key_print(Arena *arena, const PublicKey *key)
{
    return bytes_of(text_format(arena, UNTRUSTED_COMMENT "minisign public key %s\n%s\n",
                                key_id_text(arena, key->id), public_key_line(arena, key)));
}

bool public_key_parse(Arena *arena, Bytes bytes, PublicKey *key, Error *err)
{
    PublicRecord record;
    if (!record_read(arena, bytes, &record, sizeof record))
        return fail_as_not(arena, bytes, "public key", err);
    *key = record.key;
    return true;
}

static void checksum_compute(const SecretPart *part, uint8_t checksum[CRYPTO_DIGEST_SIZE])
{
    Hasher hasher;
    hasher_start(&hasher, CRYPTO_DIGEST_SIZE);
    hasher_add(&hasher, bytes_of("Ed"));
    hasher_add(&hasher, (Bytes){(const char *)part, offsetof(SecretPart, checksum)});
    hasher_finish(&hasher, checksum);
}

/* Encrypts the secret part, or decrypts it. */
static bool password_apply(SecretRecord *record, const char *password, Error *err)
{
    ScryptCost cost = {.operations = little_endian_get(record->operations),
                       .memory = little_endian_get(record->memory)};
    if (cost.operations > 4 * SCRYPT_OPERATIONS || cost.memory > 4 * SCRYPT_MEMORY)
        return fail(err, "it asks for more than 4 GiB of memory to check its password");
    memcpy(cost.salt, record->salt, sizeof cost.salt);
    uint8_t stream[sizeof(SecretPart)];
    if (!crypto_stretch_password(password, &cost, stream, sizeof stream, err))
        return false;
    for (size_t i = 0; i < sizeof stream; i++)
        ((uint8_t *)&record->hidden)[i] ^= stream[i];
    crypto_wipe(stream, sizeof stream);
    return true;
}

bool secret_key_print(Arena *arena, const SecretKey *key, const char *password, Bytes *bytes,
                      Error *err)
{
    SecretRecord record = {.algorithm = {'E', 'd'}, .checksum_algorithm = {'B', '2'}};
    memcpy(record.hidden.id, key->public.id, KEY_ID_SIZE);
    memcpy(record.hidden.secret, key->secret, CRYPTO_SECRET_SIZE);
    checksum_compute(&record.hidden, record.hidden.checksum);
    if (password) {
        record.encryption[0] = 'S';
        record.encryption[1] = 'c';
        crypto_random(record.salt, sizeof record.salt);
        little_endian_put(record.operations, SCRYPT_OPERATIONS);
        little_endian_put(record.memory, SCRYPT_MEMORY);
        if (!password_apply(&record, password, err))
            return false;
    }
    *bytes = bytes_of(text_format(arena, UNTRUSTED_COMMENT "minisign %ssecret key\n%s\n",
                                  password ? "encrypted " : "",
                                  base64_encode(arena, &record, sizeof record)));
    return true;
}

bool is_secret_key(Arena *arena, Bytes bytes)
{
    SecretRecord record;
    return record_read(arena, bytes, &record, sizeof record);
}

bool secret_key_needs_password(Arena *arena, Bytes bytes)
{
    SecretRecord record;
    return record_read(arena, bytes, &record, sizeof record) && record.encryption[0];
}

/* minisign leaves the checksum empty in a key with no password, so the key itself is tried. */
static bool key_is_valid(const SecretKey *key)
{
    uint8_t signature[CRYPTO_SIGNATURE_SIZE];
    crypto_make_signature(key->secret, bytes_of("trial"), signature);
    return crypto_verify_signature(key->public.key, bytes_of("trial"), signature);
}

bool secret_key_parse(Arena *arena, Bytes bytes, const char *password, SecretKey *key, Error *err)
{
    SecretRecord record;
    if (!record_read(arena, bytes, &record, sizeof record))
        return fail_as_not(arena, bytes, "secret key", err);
    if (record.encryption[0] && !password_apply(&record, password ? password : "", err))
        return false;
    memcpy(key->public.id, record.hidden.id, KEY_ID_SIZE);
    memcpy(key->secret, record.hidden.secret, CRYPTO_SECRET_SIZE);
    memcpy(key->public.key, key->secret + CRYPTO_SECRET_SIZE - CRYPTO_PUBLIC_SIZE,
           CRYPTO_PUBLIC_SIZE);
    crypto_wipe(&record.hidden, sizeof record.hidden);
    return key_is_valid(key) ||
           fail(err, "%s", record.encryption[0] ? "the password is wrong" : "it is damaged");
}

static Bytes prehash_bytes(const Prehash *prehash)
{
    return (Bytes){(const char *)prehash->bytes, sizeof prehash->bytes};
}

static Bytes commented_bytes(Arena *arena, const Signature *signature)
{
    Buffer both = {.arena = arena};
    buffer_add(&both, signature->of_file, sizeof signature->of_file);
    buffer_add_text(&both, signature->trusted_comment);
    return buffer_bytes(&both);
}

Signature signature_make(Arena *arena, const SecretKey *key, const Prehash *prehash,
                         const char *trusted_comment)
{
    Signature signature = {.trusted_comment = trusted_comment};
    memcpy(signature.key_id, key->public.id, KEY_ID_SIZE);
    crypto_make_signature(key->secret, prehash_bytes(prehash), signature.of_file);
    crypto_make_signature(key->secret, commented_bytes(arena, &signature), signature.of_comment);
    return signature;
}

Bytes signature_print(Arena *arena, const Signature *signature)
{
    SignatureRecord record = {.algorithm = {'E', 'D'}};
    memcpy(record.key_id, signature->key_id, KEY_ID_SIZE);
    memcpy(record.signature, signature->of_file, CRYPTO_SIGNATURE_SIZE);
    return bytes_of(
        text_format(arena, UNTRUSTED_COMMENT "signature from qpkg\n%s\n" TRUSTED_COMMENT "%s\n%s\n",
                    base64_encode(arena, &record, sizeof record), signature->trusted_comment,
                    base64_encode(arena, signature->of_comment, CRYPTO_SIGNATURE_SIZE)));
}

bool signature_parse(Arena *arena, Bytes bytes, Signature *signature, Error *err)
{
    TextList lines = lines_of(arena, bytes);
    SignatureRecord record;
    if (lines.count != 3 || !base64_decode(lines.items[0], &record, sizeof record) ||
        !text_starts_with(lines.items[1], TRUSTED_COMMENT) ||
        !base64_decode(lines.items[2], signature->of_comment, CRYPTO_SIGNATURE_SIZE))
        return fail_as_not(arena, bytes, "signature", err);
    if (memcmp(record.algorithm, "ED", 2) != 0)
        return fail(err, "it is a signature in minisign's legacy format; sign the archive again");
    memcpy(signature->key_id, record.key_id, KEY_ID_SIZE);
    memcpy(signature->of_file, record.signature, CRYPTO_SIGNATURE_SIZE);
    signature->trusted_comment = lines.items[1] + strlen(TRUSTED_COMMENT);
    return true;
}

bool signature_names_key(const Signature *signature, const PublicKey *key)
{
    return memcmp(signature->key_id, key->id, KEY_ID_SIZE) == 0;
}

bool signature_holds(Arena *arena, const Signature *signature, const PublicKey *key,
                     const Prehash *prehash)
{
    return crypto_verify_signature(key->key, prehash_bytes(prehash), signature->of_file) &&
           crypto_verify_signature(key->key, commented_bytes(arena, signature),
                                   signature->of_comment);
}
