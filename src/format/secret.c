#include "format/secret.h"

#include "os/os.h"
#include "wrap/crypto.h"

#include <stdlib.h>
#include <string.h>

#define LITERAL(text) ((Bytes){text, sizeof(text) - 1})

/* A line of PEM, which is also the whole of the shortest key. */
enum { LINE_CHARACTERS = 64, LINE_BYTES = 48 };

static Bytes first(Bytes bytes, size_t count)
{
    return (Bytes){bytes.data, count < bytes.size ? count : bytes.size};
}

static Bytes skip(Bytes bytes, size_t count)
{
    return count < bytes.size ? (Bytes){bytes.data + count, bytes.size - count} : LITERAL("");
}

static unsigned byte_at(Bytes bytes, size_t place)
{
    return place < bytes.size ? (uint8_t)bytes.data[place] : 0;
}

/* Moves past the next `marker`, if there is one. */
static bool seek(Bytes *bytes, Bytes marker)
{
    size_t at = bytes_find(*bytes, 0, marker);
    if (at == bytes->size)
        return false;
    *bytes = skip(*bytes, at + marker.size);
    return true;
}

static bool contains(Bytes bytes, Bytes marker)
{
    return seek(&bytes, marker);
}

/* ---- Binary keys ---- */

enum { DER_INTEGER = 2, DER_OCTETS = 4, DER_OID = 6, DER_SEQUENCE = 0x30 };

/* The objects under 1.2.840.113549.1 that encrypt a key, and that mark one in a PKCS#12 file. */
#define OID_PKCS "\x2a\x86\x48\x86\xf7\x0d\x01"
#define OID_PKCS5 OID_PKCS "\x05"
#define OID_PKCS12_CIPHER OID_PKCS "\x0c\x01"
#define OID_KEY_BAG OID_PKCS "\x0c\x0a\x01\x01"
#define OID_SHROUDED_KEY_BAG OID_PKCS "\x0c\x0a\x01\x02"
/* 1.3.6.1.4.1.42.2, under which Java names the ciphers of its keys. */
#define OID_JAVA "\x2b\x06\x01\x04\x01\x2a\x02"

/* Moves past the tag and the length of an element with that tag. */
static bool der_enter(Bytes *der, unsigned tag)
{
    unsigned length = byte_at(*der, 1);
    if (byte_at(*der, 0) != tag || length > 0x83)
        return false;
    *der = skip(*der, 2 + (length > 0x80 ? length - 0x80 : 0));
    return true;
}

/* A key starts with its version or its cipher. A public key and a certificate have neither. */
static bool is_der_key(Bytes der)
{
    if (!der_enter(&der, DER_SEQUENCE))
        return false;
    if (der_enter(&der, DER_SEQUENCE))
        return der_enter(&der, DER_OID) && (bytes_start_with(der, LITERAL(OID_PKCS5)) ||
                                            bytes_start_with(der, LITERAL(OID_PKCS12_CIPHER)));
    if (!bytes_start_with(der, LITERAL("\x02\x01")) || byte_at(der, 2) > 1)
        return false;
    der = skip(der, 3);
    if (byte_at(der, 0) == DER_INTEGER || byte_at(der, 0) == DER_OCTETS)
        return byte_at(der, 1) >= 20 && byte_at(der, 1) <= 0x82;      /* PKCS#1, DSA and SEC1 */
    return der_enter(&der, DER_SEQUENCE) && der_enter(&der, DER_OID); /* PKCS#8 */
}

/* One that holds only certificates has no bag for a key. */
static bool is_pkcs12_with_key(Bytes der)
{
    return der_enter(&der, DER_SEQUENCE) && bytes_start_with(der, LITERAL("\x02\x01\x03\x30")) &&
           (contains(der, LITERAL(OID_KEY_BAG)) || contains(der, LITERAL(OID_SHROUDED_KEY_BAG)));
}

static bool is_java_store_with_key(Bytes bytes)
{
    return (bytes_start_with(bytes, LITERAL("\xfe\xed\xfe\xed")) ||
            bytes_start_with(bytes, LITERAL("\xce\xce\xce\xce"))) &&
           contains(bytes, LITERAL(OID_JAVA));
}

/* A secret-key packet of version 4 to 6, and then a user's name or a signature. */
static bool is_pgp_key(Bytes bytes)
{
    unsigned tag = byte_at(bytes, 0), length = byte_at(bytes, 1), header = 2;
    if (tag == 0x95 || (tag == 0xc5 && length >= 192)) {
        length = (length << 8) + byte_at(bytes, 2) - (tag == 0xc5 ? 191 * 256 + 64 : 0);
        header = 3;
    } else if (tag != 0x94 && tag != 0xc5) {
        return false;
    }
    unsigned version = byte_at(bytes, header), next = byte_at(bytes, header + length);
    return version >= 4 && version <= 6 && byte_at(bytes, header + 5) <= 28 &&
           (next == 0xb4 || next == 0xcd || next == 0x88 || next == 0x89 || next == 0xc2);
}

static const char *binary_find(Bytes bytes)
{
    return is_der_key(bytes)               ? "a private key in DER"
           : is_pkcs12_with_key(bytes)     ? "a private key in PKCS#12"
           : is_java_store_with_key(bytes) ? "a private key in a Java keystore"
           : is_pgp_key(bytes)             ? "a PGP private key"
                                           : NULL;
}

/* ---- Keys in text ---- */

enum { UPPER = 1, LOWER = 2, DIGIT = 4, MARK = 8 };

typedef struct {
    Bytes text;
    unsigned classes; /* of its characters */
    bool is_cut;      /* dots follow it, as in a manual's example */
} Word;

static unsigned class_of(char c, const char *marks)
{
    return c >= 'A' && c <= 'Z'    ? UPPER
           : c >= 'a' && c <= 'z'  ? LOWER
           : c >= '0' && c <= '9'  ? DIGIT
           : c && strchr(marks, c) ? MARK
                                   : 0;
}

/* Takes the next run of letters, digits and `marks`. */
static Word word_next(Bytes *text, const char *marks)
{
    size_t start = 0;
    while (start < text->size && !class_of(text->data[start], marks))
        start++;
    *text = skip(*text, start);
    Word word = {.text = first(*text, 0)};
    for (unsigned found;
         word.text.size < text->size && (found = class_of(text->data[word.text.size], marks));
         word.text.size++)
        word.classes |= found;
    *text = skip(*text, word.text.size);
    word.is_cut = bytes_start_with(*text, LITERAL(".."));
    return word;
}

/* A key is a marker and then its body. Code that only names the marker has no body after it. */
typedef struct {
    const char *marker, *kind;
    const char *marks;  /* in the body, besides letters and digits */
    size_t reach;       /* the body starts within this many bytes, and before any `----` */
    size_t length;      /* of the body's first line, at least */
    unsigned classes;   /* that the body has, as random bytes do and a name does not */
    const char *beside; /* the text also holds this; may be NULL */
} MarkedKey;

/* With a backslash, for a key that is a string in JSON or in code. */
#define BASE64 "+/\\"

static const MarkedKey marked_keys[] = {
    {"PRIVATE KEY-----", "a private key in PEM", BASE64, 400, 60, UPPER | LOWER | DIGIT, NULL},
    {"PRIVATE KEY ----", "an SSH private key", BASE64, 400, 60, UPPER | LOWER | DIGIT, NULL},
    {"PRIVATE KEY BLOCK-----", "a PGP private key", BASE64, 600, 60, UPPER | LOWER | DIGIT, NULL},
    {"SECRET KEY BLOCK-----", "a PGP private key", BASE64, 600, 60, UPPER | LOWER | DIGIT, NULL},
    {"Private-Lines:", "a PuTTY private key", BASE64, 12, 40, UPPER | LOWER, NULL},
    {"AGE-SECRET-KEY-", "an age secret key", "-", 1, 59, UPPER | DIGIT, NULL},
    {"<D>", "a private key in XML", BASE64, 1, 40, UPPER | LOWER, "KeyValue"},
    {"\"d\"", "a private JSON web key", "-_", 6, 40, UPPER | LOWER, "\"kty\""},
};

static bool body_follows(Bytes text, const MarkedKey *key)
{
    Bytes window = first(text, key->reach), rest = window;
    size_t reach = seek(&rest, LITERAL("----")) ? window.size - rest.size : window.size;
    for (rest = first(text, reach + KIB); rest.size;) {
        Word word = word_next(&rest, key->marks);
        if (!word.text.size || word.text.data >= text.data + reach)
            break;
        if (word.text.size >= key->length && (word.classes & key->classes) == key->classes)
            return !word.is_cut;
    }
    return false;
}

static const char *marked_find(Bytes text)
{
    for (const MarkedKey *key = marked_keys; key < marked_keys + COUNT_OF(marked_keys); key++) {
        if (key->beside && !contains(text, bytes_of(key->beside)))
            continue;
        for (Bytes rest = text; seek(&rest, bytes_of(key->marker));)
            if (body_follows(rest, key))
                return key->kind;
    }
    return NULL;
}

/* Base64 with no marker before it is known by the bytes that it starts with. */
static const char *encoded_kind(Bytes word)
{
    char line[LINE_CHARACTERS + 1] = {0}, decoded[LINE_BYTES];
    Bytes head = {decoded, sizeof decoded};
    memcpy(line, word.data, LINE_CHARACTERS);
    if (!base64_decode(line, decoded, sizeof decoded))
        return NULL;
    /* A signature starts with `Ed` too, and is shorter. */
    if (word.size >= 136 &&
        (bytes_start_with(head, LITERAL("EdScB2")) || bytes_start_with(head, LITERAL("Ed\0\0B2")) ||
         bytes_start_with(head, LITERAL("EdBK"))))
        return "a secret key of qpkg, minisign or signify";
    bool is_pem = bytes_start_with(head, LITERAL("-----BEGIN ")) &&
                  contains(head, LITERAL("PRIVATE KEY")) && word.size >= 150;
    return is_pem || is_der_key(head) ? "a private key in base64" : NULL;
}

static const char *text_find(Bytes text)
{
    const char *kind = marked_find(text);
    while (!kind && text.size) {
        Word word = word_next(&text, "+/");
        if (word.text.size >= LINE_CHARACTERS && !word.is_cut)
            kind = encoded_kind(word.text);
    }
    return kind;
}

/* Keys are ASCII, so UTF-16 needs only its zeros taken out. */
static const char *utf16_find(Bytes text)
{
    Arena arena = {0};
    char *narrow = arena_alloc(&arena, text.size, 1);
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i])
            narrow[size++] = text.data[i];
    const char *kind = text_find((Bytes){narrow, size});
    arena_release(&arena);
    return kind;
}

/* ---- Files ---- */

static const char *file_find(Bytes contents)
{
    if (contents.size == 0)
        return NULL;
    const char *kind = binary_find(contents);
    if (kind)
        return kind;
    if (bytes_have_utf16_mark(contents))
        return utf16_find(first(contents, 16 * MIB));
    /* Libraries of cryptography hold keys for their self-tests. */
    return contains(first(contents, KIB), LITERAL("\0")) ? NULL : text_find(contents);
}

enum {
    TAR_BLOCK = 512,
    TAR_SIZE_AT = 124,
    TAR_SIZE_DIGITS = 12,
    TAR_MAGIC_AT = 257,
    TAR_DEPTH = 4
};

static bool is_tar_header(Bytes bytes)
{
    Bytes magic = skip(bytes, TAR_MAGIC_AT);
    return bytes_start_with(magic, LITERAL("ustar\0")) ||
           bytes_start_with(magic, LITERAL("ustar  \0"));
}

static size_t tar_member_size(Bytes header)
{
    char digits[TAR_SIZE_DIGITS + 1] = {0};
    memcpy(digits, header.data + TAR_SIZE_AT, TAR_SIZE_DIGITS);
    unsigned long long size = strtoull(digits, NULL, 8);
    return size < header.size ? (size_t)size : header.size;
}

/* An uncompressed tar holds each file as it is, so each is searched where it lies. */
static const char *nested_find(Bytes contents, int depth)
{
    if (depth == TAR_DEPTH || !is_tar_header(contents))
        return file_find(contents);
    const char *kind = NULL;
    while (!kind && contents.size) {
        size_t size = is_tar_header(contents) ? tar_member_size(contents) : 0;
        contents = skip(contents, TAR_BLOCK);
        kind = nested_find(first(contents, size), depth + 1);
        contents = skip(contents, (size + TAR_BLOCK - 1) / TAR_BLOCK * TAR_BLOCK);
    }
    return kind;
}

const char *secret_find(Bytes contents)
{
    return contents.size ? nested_find(contents, 0) : NULL;
}

bool secret_check_file(const char *path, const char *shown, Error *err)
{
    Bytes contents;
    if (!os_map_file(path, &contents, err))
        return false;
    const char *kind = secret_find(contents);
    os_unmap_file(contents);
    return !kind || fail(err, "`%s` holds %s", shown, kind);
}
