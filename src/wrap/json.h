/* JSON as cJSON's tree, in an arena. Reading is stricter than cJSON's, because a signature covers
 * the tree: no two readers may take the same bytes for different values. */
#pragma once

#include "base/error.h"

typedef enum { JSON_NULL, JSON_FLAG, JSON_NUMBER, JSON_TEXT, JSON_ARRAY, JSON_OBJECT } JsonKind;

typedef struct cJSON Json;

/* Numbers must be whole and keys unique. An error names the line and column. */
bool json_parse(Arena *arena, Bytes bytes, Json **json, Error *err);
/* By cJSON's rules and the limit on values alone, for what a local program wrote and nothing signs.
 * NULL if not JSON. */
Json *json_parse_lenient(Arena *arena, const char *text);

/* Indented, in the order of insertion, with a final newline. */
Bytes json_print(Arena *arena, const Json *json);
/* The same, with each list of plain values on one line. */
Bytes json_print_compact(Arena *arena, const Json *json);
/* The same on one line, for what only programs read. */
Bytes json_print_line(Arena *arena, const Json *json);
/* The bytes that TUF signs. */
Bytes json_canonical(Arena *arena, const Json *json);

/* Each of these takes NULL, or a value of another kind, and then gives NULL, 0 or false. */
bool json_is(const Json *json, JsonKind kind);
bool json_as_flag(const Json *json);
int64_t json_as_number(const Json *json);
const char *json_as_text(const Json *json);
/* These two walk the members, so they are not for a loop over a long list. */
Json *json_get(const Json *object, const char *key);
size_t json_count(const Json *container);
Json *json_first(const Json *container);

JsonKind json_kind(const Json *json);
Json *json_next(const Json *member);
/* NULL in an array. */
const char *json_key(const Json *member);

/* `member` is each value of an array or object in turn. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration */
#define FOR_EACH_MEMBER(member, container)                                                         \
    for (Json *member = json_first(container); member; member = json_next(member))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Adds to an array, or with a key that is known to be new, to an object. A value can be a member of
 * one container only. */
void json_add(Arena *arena, Json *container, const char *key, Json *value);
/* Replaces any member of that key. A NULL value adds nothing. */
void json_set(Arena *arena, Json *object, const char *key, Json *value);
void json_remove(Json *object, const char *key);
/* Takes the first item out of an array. NULL when there is none, or no array. */
Json *json_take_first(Json *array);

/* Empty, 0 or false. */
Json *json_new(Arena *arena, JsonKind kind);
Json *json_flag(Arena *arena, bool flag);
Json *json_number(Arena *arena, int64_t number);
/* NULL for NULL, so that json_set leaves the key out. The text is not copied. */
Json *json_text(Arena *arena, const char *text);
Json *json_texts(Arena *arena, TextList texts);
