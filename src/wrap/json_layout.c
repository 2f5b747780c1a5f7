#include "wrap/json_layout.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Moves `*at` past a character or an escape, and gives its number: U+FFFD for what is not UTF-8. */
static uint32_t character_take(const char **at)
{
    static const char letters[] = "bfnrt";
    const char *start = *at;
    size_t length = text_character_length((Bytes){start, 4});
    *at += *start != '\\' ? length + !length : start[1] == 'u' ? 6 : 2;
    if (*start != '\\')
        return length ? text_character_code(start, length) : 0xFFFD;
    return start[1] == 'u' ? (uint32_t)strtoul((char[]){start[4], start[5], '\0'}, NULL, 16)
                           : (uint32_t) "\b\f\n\r\t"[strchr(letters, start[1]) - letters];
}

/* The canonical form escapes `"` and `\` alone. The others write all that is not safe on a terminal
 * as `\uXXXX`. Gives the length of what needs no change at `at`, or 0. */
static size_t kept_length(const char *at, JsonLayout layout)
{
    if (*at == '\\')
        return at[1] == '"' || at[1] == '\\' ? 2 : 0;
    return layout == JSON_CANONICAL ? *at != '\0' : text_harmless_length((Bytes){at, 4});
}

static void escapes_rewrite(Buffer *out, const char *at, JsonLayout layout)
{
    for (;;) {
        const char *start = at;
        for (size_t length; (length = kept_length(at, layout));)
            at += length;
        buffer_add(out, start, (size_t)(at - start));
        if (!*at)
            return;
        uint32_t code = character_take(&at);
        buffer_format(out, layout == JSON_CANONICAL ? "%c" : "\\u%04" PRIx32, code);
    }
}

/* The next of `marks` that stands outside quotes, or the end. */
static const char *mark_find(const char *at, const char *marks)
{
    for (bool is_quoted = false; is_quoted || !strchr(marks, *at); at += 1 + (*at == '\\'))
        is_quoted ^= *at == '"';
    return at;
}

/* Whether the container that opens at `mark` stays on one line. */
static bool is_flat(const char *mark, JsonLayout layout)
{
    return strchr("]}", mark[1]) ||
           (layout == JSON_COMPACT && *mark == '[' && *mark_find(mark + 1, "[]{") == ']');
}

static void indent(Buffer *out, const char *at, JsonLayout layout)
{
    int depth = 0;
    bool is_in_flat = false;
    for (const char *mark; *(mark = mark_find(at, "[]{},:")); at = mark + 1) {
        bool opens = *mark == '[' || *mark == '{', closes = *mark == ']' || *mark == '}';
        is_in_flat = opens ? is_flat(mark, layout) : is_in_flat;
        depth += opens - closes;
        buffer_add(out, at, (size_t)(mark - at));
        if (*mark == ':' || is_in_flat)
            buffer_format(out, opens || closes ? "%c" : "%c ", *mark);
        else if (closes)
            buffer_format(out, "\n%*s%c", depth * 2, "", *mark);
        else
            buffer_format(out, "%c\n%*s", *mark, depth * 2, "");
        is_in_flat &= !closes;
    }
    buffer_add_text(out, at);
}

Bytes json_lay_out(Arena *arena, const char *line, JsonLayout layout)
{
    Buffer escaped = {.arena = arena}, indented = {.arena = arena};
    escapes_rewrite(&escaped, line, layout);
    if (layout != JSON_CANONICAL)
        buffer_add_text(&escaped, "\n");
    if (layout == JSON_CANONICAL || layout == JSON_ONE_LINE)
        return buffer_bytes(&escaped);
    indent(&indented, buffer_text(&escaped), layout);
    return buffer_bytes(&indented);
}
