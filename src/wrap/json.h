/* JSON as a tree in an arena. Reading is stricter than cJSON's, because a signature covers the
 * tree: no two readers may take the same bytes for different values. */
#pragma once

#include "base/error.h"

typedef enum { JSON_NULL, JSON_FLAG, JSON_NUMBER, JSON_TEXT, JSON_ARRAY, JSON_OBJECT } JsonKind;

typedef struct Json Json;

typedef struct {
    const char *key; /* NULL in an array */
    Json *value;
} JsonMember;

struct Json {
    JsonKind kind;
    bool flag;
    int64_t number;
    const char *text;
    LIST(JsonMember) members;
};

/* Numbers must be whole and keys unique. An error names the line and column. */
bool json_parse(Arena *arena, Bytes bytes, Json **json, Error *err);

/* Indented, in the order of insertion, with a final newline. */
Bytes json_print(Arena *arena, const Json *json);
/* The same, with each list of plain values on one line. */
Bytes json_print_compact(Arena *arena, const Json *json);
/* The same on one line, for what only programs read. */
Bytes json_print_line(Arena *arena, const Json *json);
/* The bytes that TUF signs. */
Bytes json_canonical(Arena *arena, const Json *json);

/* NULL when `object` is NULL, is no object, or lacks the key. */
Json *json_get(const Json *object, const char *key);
/* Replaces any member of that key. A NULL value adds nothing. */
void json_set(Arena *arena, Json *object, const char *key, Json *value);
/* Adds to an array, or with a key that is known to be new, to an object. */
void json_add(Arena *arena, Json *container, const char *key, Json *value);

Json *json_new(Arena *arena, JsonKind kind);
Json *json_flag(Arena *arena, bool flag);
Json *json_number(Arena *arena, int64_t number);
/* NULL for NULL, so that json_set leaves the key out. */
Json *json_text(Arena *arena, const char *text);
Json *json_texts(Arena *arena, TextList texts);
