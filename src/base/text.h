/* UTF-8 strings, lists of them, and runs of bytes. */
#pragma once

#include "base/arena.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __GNUC__
#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))
#else
#define PRINTF_LIKE(index)
#endif

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

typedef const char *Text;
typedef LIST(Text) TextList;

/* Its items last until the end of the block, or until a push moves them to an arena. */
#define TEXT_LIST(...)                                                                             \
    ((TextList){(Text[]){__VA_ARGS__}, sizeof((Text[]){__VA_ARGS__}) / sizeof(Text), 0})

typedef struct {
    const char *data;
    size_t size;
} Bytes;

/* Bytes that grow, always followed by a NUL. Start with `Buffer buffer = {.arena = arena}`. */
typedef struct {
    Arena *arena;
    char *data;
    size_t size, capacity;
} Buffer;

void buffer_add(Buffer *buffer, const void *data, size_t size);
void buffer_add_text(Buffer *buffer, const char *text);
void buffer_format(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
const char *buffer_text(const Buffer *buffer);
Bytes buffer_bytes(const Buffer *buffer);

Bytes bytes_of(const char *text);
bool bytes_equal(Bytes a, Bytes b);
bool bytes_start_with(Bytes bytes, Bytes prefix);
/* Where `sought`, which is not empty, next lies at or after `from`; the size if nowhere. */
size_t bytes_find(Bytes bytes, size_t from, Bytes sought);
/* Without the mark that Windows editors put before UTF-8. */
Bytes bytes_skip_bom(Bytes bytes);
/* Whether they start with the mark of UTF-16, in either order of bytes. */
bool bytes_have_utf16_mark(Bytes bytes);
/* With or without that mark. */
bool bytes_are_utf16(Bytes bytes);

char *text_slice(Arena *arena, const char *start, size_t length);
char *text_copy(Arena *arena, const char *text);
char *text_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *text_format_list(Arena *arena, const char *format, va_list arguments);
char *text_trim(Arena *arena, const char *text);
char *text_lower(Arena *arena, const char *text);
/* With `value` in place of each `mark`. */
const char *text_replace(Arena *arena, const char *text, const char *mark, const char *value);
/* Changes each of `characters` in the text itself, and gives the text. */
char *text_replace_characters(char *text, const char *characters, char replacement);
/* "12.3 MB" */
const char *text_size(Arena *arena, uint64_t bytes);

/* NULL equals only NULL. */
bool text_equal(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
/* Not empty, and made of those characters alone. */
bool text_is_made_of(const char *text, const char *characters);
/* Decimal digits alone, at most 18. */
bool text_to_number(const char *text, int64_t *number);
/* `*` in the pattern stands for any run of characters. */
bool text_matches(const char *text, const char *pattern);
/* Whether it matches one of the patterns, which have spaces between them. */
bool text_matches_any(Arena *arena, const char *text, const char *patterns);
/* The length of the well-formed UTF-8 character at `bytes`, or 0. */
size_t text_character_length(Bytes bytes);
/* The same, but also 0 for a control character, which could steer a terminal. */
size_t text_printable_length(Bytes bytes);
bool text_is_printable(const char *text);
/* The same, but also 0 for a mark that turns the direction of writing or breaks the line. Text may
 * hold those, but shown raw they could make a line read as something that it does not say. */
size_t text_harmless_length(Bytes bytes);
/* The number of the well-formed character of that length. */
uint32_t text_character_code(const char *character, size_t length);

/* The parts between separators, trimmed, without the empty ones. */
TextList text_split(Arena *arena, const char *text, char separator);
/* The same, between spaces and any of `marks`. */
TextList text_split_at(Arena *arena, const char *text, const char *marks);
/* The items of a list as people write it: with commas, semicolons or spaces, and with any brackets
 * and quotes. */
TextList text_words(Arena *arena, const char *text);
const char *text_join(Arena *arena, TextList list, const char *separator);
bool text_list_has(TextList list, const char *text);
void text_list_add_once(Arena *arena, TextList *list, const char *text);
void text_list_add_all(Arena *arena, TextList *list, TextList more);
/* The same, with `prefix` before each. */
void text_list_add_prefixed(Arena *arena, TextList *list, const char *prefix, TextList more);
#define TEXT_LIST_ADD(arena, list, ...) text_list_add_all((arena), (list), TEXT_LIST(__VA_ARGS__))
/* The items from `start` on. They are shared, not copied. */
TextList text_list_from(TextList list, size_t start);
void text_list_sort(TextList *list);
bool text_list_has_sorted(TextList sorted, const char *text);

/* The first struct of the list whose `member` equals that text, or NULL. */
#define LIST_FIND(list, Type, member, key)                                                         \
    ((Type *)texts_find((list).items, (list).count, sizeof(Type), offsetof(Type, member), (key)))
void *texts_find(const void *items, size_t count, size_t size, size_t offset, const char *key);

/* Sorts structs by a text, which must be their first member. */
#define LIST_SORT_BY(list, Type, member)                                                           \
    do {                                                                                           \
        _Static_assert(offsetof(Type, member) == 0, "the key must come first");                    \
        LIST_SORT((list), texts_compare);                                                          \
    } while (0)
/* In a list that is so sorted, the item that has this key, or NULL. */
#define LIST_SEARCH(list, key) texts_search((list).items, (list).count, sizeof *(list).items, (key))
int texts_compare(const void *a, const void *b);
void *texts_search(const void *items, size_t count, size_t size, const char *key);

/* The candidate that `text` is most likely a misspelling of, or NULL. */
const char *text_nearest(const char *text, TextList candidates);

/* What stands in the first `<tag>` of HTML or XML from `*at` on, or NULL. Moves `*at` past it. */
const char *markup_take(Arena *arena, const char **at, const char *tag);
