#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void buffer_add(Buffer *buffer, const void *data, size_t size)
{
    if (!buffer->data || buffer->size + size >= buffer->capacity) {
        buffer->capacity = (buffer->size + size) * 2 + 32;
        char *larger = arena_alloc(buffer->arena, buffer->capacity, 1);
        if (buffer->data)
            memcpy(larger, buffer->data, buffer->size);
        buffer->data = larger;
    }
    if (size)
        memcpy(buffer->data + buffer->size, data, size);
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
}

void buffer_add_text(Buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

void buffer_format(Buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_add_text(buffer, text_format_list(buffer->arena, format, arguments));
    va_end(arguments);
}

const char *buffer_text(const Buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

Bytes buffer_bytes(const Buffer *buffer)
{
    return (Bytes){buffer_text(buffer), buffer->size};
}

Bytes bytes_of(const char *text)
{
    return (Bytes){text, strlen(text)};
}

bool bytes_equal(Bytes a, Bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

bool bytes_start_with(Bytes bytes, Bytes prefix)
{
    return bytes.size >= prefix.size && bytes_equal((Bytes){bytes.data, prefix.size}, prefix);
}

size_t bytes_find(Bytes bytes, size_t from, Bytes sought)
{
    for (; from < bytes.size; from++) {
        const char *at = memchr(bytes.data + from, sought.data[0], bytes.size - from);
        if (!at)
            break;
        from = (size_t)(at - bytes.data);
        if (bytes_start_with((Bytes){at, bytes.size - from}, sought))
            return from;
    }
    return bytes.size;
}

Bytes bytes_skip_bom(Bytes bytes)
{
    if (bytes.size >= 3 && memcmp(bytes.data, "\xEF\xBB\xBF", 3) == 0)
        return (Bytes){bytes.data + 3, bytes.size - 3};
    return bytes;
}

bool bytes_have_utf16_mark(Bytes bytes)
{
    return bytes.size >= 2 &&
           (memcmp(bytes.data, "\xFF\xFE", 2) == 0 || memcmp(bytes.data, "\xFE\xFF", 2) == 0);
}

bool bytes_are_utf16(Bytes bytes)
{
    return bytes_have_utf16_mark(bytes) ||
           (bytes.size >= 2 && (bytes.data[0] == '\0') != (bytes.data[1] == '\0'));
}

char *text_slice(Arena *arena, const char *start, size_t length)
{
    char *copy = arena_alloc(arena, length + 1, 1);
    if (length)
        memcpy(copy, start, length);
    return copy;
}

char *text_copy(Arena *arena, const char *text)
{
    return text_slice(arena, text, strlen(text));
}

char *text_format_list(Arena *arena, const char *format, va_list arguments)
{
    char small[256];
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(small, sizeof small, format, again);
    va_end(again);
    if (length < (int)sizeof small)
        return text_slice(arena, small, length < 0 ? 0 : (size_t)length);
    char *text = arena_alloc(arena, (size_t)length + 1, 1);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    return text;
}

char *text_format(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_format_list(arena, format, arguments);
    va_end(arguments);
    return text;
}

static char *trimmed_slice(Arena *arena, const char *start, const char *end)
{
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    return text_slice(arena, start, (size_t)(end - start));
}

char *text_trim(Arena *arena, const char *text)
{
    return trimmed_slice(arena, text, text + strlen(text));
}

char *text_lower(Arena *arena, const char *text)
{
    char *lower = text_copy(arena, text);
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return lower;
}

const char *text_replace(Arena *arena, const char *text, const char *mark, const char *value)
{
    Buffer result = {.arena = arena};
    for (const char *at; (at = strstr(text, mark)); text = at + strlen(mark))
        buffer_format(&result, "%.*s%s", (int)(at - text), text, value);
    buffer_add_text(&result, text);
    return buffer_text(&result);
}

char *text_replace_characters(char *text, const char *characters, char replacement)
{
    for (char *at = text; (at = strpbrk(at, characters));)
        *at++ = replacement;
    return text;
}

const char *text_size(Arena *arena, uint64_t bytes)
{
    static const char *const units[] = {"kB", "MB", "GB"};
    if (bytes < 1000)
        return text_format(arena, "%u bytes", (unsigned)bytes);
    double amount = (double)bytes / 1000;
    size_t unit = 0;
    for (; amount >= 1000 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1000;
    return text_format(arena, "%.1f %s", amount, units[unit]);
}

bool text_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

bool text_is_made_of(const char *text, const char *characters)
{
    return text[0] && text[strspn(text, characters)] == '\0';
}

bool text_to_number(const char *text, int64_t *number)
{
    if (!text_is_made_of(text, DIGITS) || strlen(text) > 18)
        return false;
    *number = strtoll(text, NULL, 10);
    return true;
}

bool text_matches(const char *text, const char *pattern)
{
    const char *after_star = NULL, *retry = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if (*pattern == *text) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++retry;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

bool text_matches_any(Arena *arena, const char *text, const char *patterns)
{
    TextList list = text_split(arena, patterns, ' ');
    FOR_EACH (Text, pattern, list)
        if (text_matches(text, *pattern))
            return true;
    return false;
}

uint32_t text_character_code(const char *character, size_t length)
{
    const unsigned char *at = (const unsigned char *)character;
    uint32_t code = length == 1 ? at[0] : at[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++)
        code = code << 6 | (at[i] & 0x3FU);
    return code;
}

size_t text_character_length(Bytes bytes)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *at = (const unsigned char *)bytes.data;
    if (at[0] < 0x80)
        return 1;
    size_t length = at[0] >= 0xF0 ? 4 : at[0] >= 0xE0 ? 3 : 2;
    if (at[0] < 0xC0 || at[0] > 0xF4 || length > bytes.size)
        return 0;
    for (size_t i = 1; i < length; i++)
        if ((at[i] & 0xC0) != 0x80)
            return 0;
    uint32_t code = text_character_code(bytes.data, length);
    bool surrogate = code >= 0xD800 && code < 0xE000;
    return code < least[length] || code > 0x10FFFF || surrogate ? 0 : length;
}

size_t text_printable_length(Bytes bytes)
{
    size_t length = text_character_length(bytes);
    const unsigned char *at = (const unsigned char *)bytes.data;
    bool is_control = length && (at[0] < ' ' || at[0] == 0x7F || (at[0] == 0xC2 && at[1] < 0xA0));
    return is_control ? 0 : length;
}

bool text_is_printable(const char *text)
{
    Bytes rest = bytes_of(text);
    for (size_t length; rest.size && (length = text_printable_length(rest));)
        rest = (Bytes){rest.data + length, rest.size - length};
    return rest.size == 0;
}

size_t text_harmless_length(Bytes bytes)
{
    size_t length = text_printable_length(bytes);
    uint32_t code = length > 1 ? text_character_code(bytes.data, length) : 0;
    bool is_mark = code == 0x061C || code == 0x200E || code == 0x200F ||
                   (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return is_mark ? 0 : length;
}

TextList text_split(Arena *arena, const char *text, char separator)
{
    TextList parts = {0};
    while (*text) {
        const char *end = text + strcspn(text, (char[]){separator, '\0'});
        const char *part = trimmed_slice(arena, text, end);
        if (part[0])
            LIST_PUSH(arena, &parts, part);
        text = *end ? end + 1 : end;
    }
    return parts;
}

TextList text_split_at(Arena *arena, const char *text, const char *marks)
{
    return text_split(arena, text_replace_characters(text_copy(arena, text), marks, ' '), ' ');
}

TextList text_words(Arena *arena, const char *text)
{
    return text_split_at(arena, text, ",;\t\r\n[]'\"");
}

const char *text_join(Arena *arena, TextList list, const char *separator)
{
    Buffer joined = {.arena = arena};
    for (size_t i = 0; i < list.count; i++) {
        buffer_add_text(&joined, i ? separator : "");
        buffer_add_text(&joined, list.items[i]);
    }
    return buffer_text(&joined);
}

void *texts_find(const void *items, size_t count, size_t size, size_t offset, const char *key)
{
    for (char *item = (char *)items; count--; item += size)
        if (text_equal(*(const Text *)(item + offset), key))
            return item;
    return NULL;
}

bool text_list_has(TextList list, const char *text)
{
    return texts_find(list.items, list.count, sizeof(Text), 0, text) != NULL;
}

void text_list_add_once(Arena *arena, TextList *list, const char *text)
{
    if (!text_list_has(*list, text))
        LIST_PUSH(arena, list, text);
}

void text_list_add_all(Arena *arena, TextList *list, TextList more)
{
    FOR_EACH (Text, text, more)
        LIST_PUSH(arena, list, *text);
}

void text_list_add_prefixed(Arena *arena, TextList *list, const char *prefix, TextList more)
{
    FOR_EACH (Text, text, more)
        LIST_PUSH(arena, list, text_format(arena, "%s%s", prefix, *text));
}

int texts_compare(const void *a, const void *b)
{
    return strcmp(*(const Text *)a, *(const Text *)b);
}

TextList text_list_from(TextList list, size_t start)
{
    return (TextList){list.items + start, list.count - start, list.count - start};
}

void text_list_sort(TextList *list)
{
    LIST_SORT(list, texts_compare);
}

void *texts_search(const void *items, size_t count, size_t size, const char *key)
{
    return count ? bsearch(&key, items, count, size, texts_compare) : NULL;
}

bool text_list_has_sorted(TextList sorted, const char *text)
{
    return LIST_SEARCH(sorted, text) != NULL;
}

/* Whether at most `edits` insertions, deletions, changes and swaps turn `a` into `b`. */
static bool is_within_edits(const char *a, const char *b, int edits)
{
    for (; *a && *a == *b; a++)
        b++;
    if (!*a || !*b)
        return strlen(a) + strlen(b) <= (size_t)edits;
    if (edits == 0)
        return false;
    bool swapped = a[0] == b[1] && a[1] == b[0];
    return (swapped && is_within_edits(a + 2, b + 2, edits - 1)) ||
           is_within_edits(a + 1, b + 1, edits - 1) || is_within_edits(a + 1, b, edits - 1) ||
           is_within_edits(a, b + 1, edits - 1);
}

const char *text_nearest(const char *text, TextList candidates)
{
    for (int edits = 1; edits <= (strlen(text) > 4 ? 2 : 1); edits++)
        FOR_EACH (Text, candidate, candidates)
            if (is_within_edits(text, *candidate, edits))
                return *candidate;
    return NULL;
}

const char *markup_take(Arena *arena, const char **at, const char *tag)
{
    const char *opening = text_format(arena, "<%s>", tag), *start = strstr(*at, opening);
    if (!start)
        return NULL;
    start += strlen(opening);
    *at = start + strcspn(start, "<");
    return text_slice(arena, start, (size_t)(*at - start));
}
