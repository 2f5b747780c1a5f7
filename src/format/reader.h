/* Reads typed fields out of a JSON document. The first fault sticks and names its place; reads
 * after it give empty values, so a parser checks once, at its end. */
#pragma once

#include "wrap/json.h"

typedef struct {
    Arena *arena;
    Error *err;
    Json *root;
    bool ok;
} Reader;

typedef enum { OPTIONAL, REQUIRED } Presence;

/* The only format of each kind of file but the index. */
enum { FORMAT = 1 };

enum { SHORT_LIST_LIMIT = 1000 };

/* The document must be an object. */
Reader reader_open(Arena *arena, Bytes bytes, Error *err);
/* As above, and it must have `"format": 1`. */
Reader reader_open_format(Arena *arena, Bytes bytes, Error *err);
/* As above, for a file that people may have saved, which can be UTF-16. */
Reader reader_open_saved(Arena *arena, Bytes bytes, Error *err);
/* Makes UTF-8 of the UTF-16 that PowerShell's `>` writes. Other bytes stay as they are. */
bool saved_text_decode(Arena *arena, Bytes *bytes, Error *err);
void reader_check_format(Reader *reader, const Json *object);
/* The same, for a kind of file that has the formats up to `latest`. */
void reader_check_formats(Reader *reader, const Json *object, int latest);
/* An object with `"format": 1`, to start a document with. */
Json *document_new(Arena *arena);

void reader_fail(Reader *reader, const Json *at, const char *format, ...) PRINTF_LIKE(3);
/* Takes over the failure that something else has just left in `reader->err`. */
void reader_adopt_failure(Reader *reader, const Json *at);
/* For files that people write: any other key is a fault, and gets its nearest match. */
void reader_allow_keys(Reader *reader, const Json *object, TextList keys);
/* The same, for keys with spaces between them. */
void reader_allow_words(Reader *reader, const Json *object, const char *keys);

/* `value` if it is of that kind, else an empty value of it. Text holds no control characters. */
const Json *reader_expect(Reader *reader, const Json *value, JsonKind kind);
/* A missing member reads as an empty value too. */
const Json *read_member(Reader *reader, const Json *object, const char *key, JsonKind kind,
                        Presence presence);
/* The same, for a list or object whose items are compared with each other or with another's. The
 * limit bounds that work. */
const Json *read_short_list(Reader *reader, const Json *object, const char *key, JsonKind kind,
                            Presence presence);
/* NULL only for an optional one that is missing. */
const char *read_text(Reader *reader, const Json *object, const char *key, Presence presence);
bool read_flag(Reader *reader, const Json *object, const char *key, Presence presence);
/* Not negative. */
int64_t read_number(Reader *reader, const Json *object, const char *key, Presence presence);
TextList read_texts(Reader *reader, const Json *object, const char *key, Presence presence);
TextList reader_expect_texts(Reader *reader, const Json *array);
/* 32 bytes in hex. */
const char *read_digest(Reader *reader, const Json *object, const char *key);

/* `object` is each item of a list of objects in turn, until there is a fault. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration */
#define FOR_EACH_OBJECT(object, reader, list)                                                      \
    for (const Json *object = json_first(list);                                                    \
         object && reader_expect((reader), object, JSON_OBJECT) == object;                         \
         object = json_next(object))
/* NOLINTEND(bugprone-macro-parentheses) */
