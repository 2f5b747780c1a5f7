#include "format/toml.h"

#include <stdlib.h>
#include <string.h>

enum { DEPTH_LIMIT = 100 };

/* The first fault sticks, and moves `at` to an empty text, which ends every loop. */
typedef struct {
    Arena *arena;
    const char *at;
    int line;
    TomlValues values;
    const char *fault;
} Parser;

static void parser_fail(Parser *parser, const char *fault)
{
    if ((unsigned char)*parser->at > 0x7F)
        fault = "a character such as a no-break space or a curly quote stands outside a string";
    parser->fault = parser->fault ? parser->fault : fault;
    parser->at = "";
}

static bool token_take(Parser *parser, const char *token)
{
    bool found = text_starts_with(parser->at, token);
    parser->at += found ? strlen(token) : 0;
    parser->line += found && token[0] == '\n';
    return found;
}

static void spaces_skip(Parser *parser)
{
    parser->at += strspn(parser->at, " \t");
}

/* Passes spaces and a comment, and gives whether the line then ended. */
static bool line_end_take(Parser *parser)
{
    spaces_skip(parser);
    if (*parser->at == '#')
        parser->at += strcspn(parser->at, "\n");
    return token_take(parser, "\n");
}

static void blank_lines_skip(Parser *parser)
{
    while (line_end_take(parser))
        continue;
}

/* ---- Strings ---- */

static void character_add(Buffer *text, unsigned long code)
{
    static const uint8_t leads[] = {0, 0xC0, 0xE0, 0xF0};
    int more = (code > 0x7F) + (code > 0x7FF) + (code > 0xFFFF);
    buffer_add(text, &(uint8_t){(uint8_t)(leads[more] | code >> 6 * more)}, 1);
    while (more--)
        buffer_add(text, &(uint8_t){(uint8_t)(0x80 | (code >> 6 * more & 0x3F))}, 1);
}

/* After the backslash. */
static void escape_take(Parser *parser, Buffer *text)
{
    static const char letters[] = "btnfre\"\\", meanings[] = "\b\t\n\f\r\033\"\\";
    char letter = *parser->at, hex[9] = "";
    size_t length = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    for (size_t i = 0; i < length && parser->at[i + 1]; i++)
        hex[i] = parser->at[i + 1];
    unsigned long code = strtoul(hex, NULL, 16);
    if (letter && strchr(letters, letter))
        buffer_add(text, &meanings[strchr(letters, letter) - letters], 1);
    else if (length && strspn(hex, DIGITS "abcdefABCDEF") == length && code <= 0x10FFFF)
        character_add(text, code ? code : 0xFFFD);
    else
        parser_fail(parser, "a backslash in a string starts no escape");
    parser->at += parser->fault ? 0 : length + 1;
}

/* After a backslash that ends a line, the string goes on at the next character that shows. */
static bool continuation_take(Parser *parser)
{
    if (parser->at[strspn(parser->at, " \t")] != '\n')
        return false;
    do
        spaces_skip(parser);
    while (token_take(parser, "\n"));
    return true;
}

static const char *string_take(Parser *parser)
{
    char quote = *parser->at;
    const char *triple = quote == '"' ? "\"\"\"" : "'''", *single = triple + 2;
    bool is_multiline = token_take(parser, triple);
    token_take(parser, is_multiline ? "\n" : single);
    Buffer text = {.arena = parser->arena};
    while (!token_take(parser, is_multiline ? triple : single)) {
        if (!*parser->at || (*parser->at == '\n' && !is_multiline)) {
            parser_fail(parser, "a string is not closed");
            break;
        }
        if (quote != '"' || !token_take(parser, "\\")) {
            parser->line += *parser->at == '\n';
            buffer_add(&text, parser->at++, 1);
        } else if (!is_multiline || !continuation_take(parser)) {
            escape_take(parser, &text);
        }
    }
    /* Up to two quotes may stand just inside the closing three. */
    for (int i = 0; is_multiline && i < 2 && token_take(parser, single); i++)
        buffer_add_text(&text, single);
    return buffer_text(&text);
}

static bool is_at_string(const Parser *parser)
{
    return *parser->at == '"' || *parser->at == '\'';
}

/* ---- Keys and values ---- */

static TomlValue *value_add(Parser *parser, const TomlValue *parent, const char *key)
{
    TomlValue *value = ARENA_NEW(parser->arena, TomlValue);
    *value = (TomlValue){parent, key, TOML_TABLE, .line = parser->line};
    LIST_PUSH(parser->arena, &parser->values, value);
    return value;
}

static const char *bare_take(Parser *parser, const char *characters, const char *fault)
{
    size_t length = strspn(parser->at, characters);
    if (length == 0)
        parser_fail(parser, fault);
    parser->at += length;
    return text_slice(parser->arena, parser->at - length, length);
}

/* Adds a table for each part of a dotted key, and gives the last. */
static TomlValue *key_take(Parser *parser, const TomlValue *parent)
{
    for (;;) {
        spaces_skip(parser);
        const char *key = is_at_string(parser)
                              ? string_take(parser)
                              : bare_take(parser, LETTERS DIGITS "_-", "a key is missing");
        TomlValue *value = value_add(parser, parent, key);
        spaces_skip(parser);
        if (!token_take(parser, "."))
            return value;
        parent = value;
    }
}

static void value_take(Parser *parser, TomlValue *value, int depth);

static void pair_take(Parser *parser, const TomlValue *table, int depth)
{
    TomlValue *value = key_take(parser, table);
    if (!token_take(parser, "="))
        parser_fail(parser, "a key has no `=` after it");
    spaces_skip(parser);
    value_take(parser, value, depth);
}

/* Of an array or an inline table, after its opening bracket. */
static void members_take(Parser *parser, const TomlValue *parent, int depth)
{
    const char *closing = parent->kind == TOML_ARRAY ? "]" : "}";
    do {
        blank_lines_skip(parser);
        if (token_take(parser, closing))
            return;
        if (parent->kind == TOML_ARRAY)
            value_take(parser, value_add(parser, parent, NULL), depth + 1);
        else
            pair_take(parser, parent, depth + 1);
        blank_lines_skip(parser);
    } while (token_take(parser, ","));
    if (!token_take(parser, closing))
        parser_fail(parser, "a comma or a closing bracket is missing");
}

static void value_take(Parser *parser, TomlValue *value, int depth)
{
    if (depth > DEPTH_LIMIT) {
        parser_fail(parser, "values are nested deeper than the limit of 100");
    } else if (is_at_string(parser)) {
        value->kind = TOML_STRING;
        value->text = string_take(parser);
    } else if (token_take(parser, "[")) {
        value->kind = TOML_ARRAY;
        members_take(parser, value, depth);
    } else if (token_take(parser, "{")) {
        members_take(parser, value, depth);
    } else {
        value->kind = TOML_OTHER;
        bare_take(parser, LETTERS DIGITS "+-_.: ", "a value is missing");
    }
}

/* After its first bracket. Gives the table that the following keys belong to. */
static const TomlValue *header_take(Parser *parser)
{
    bool is_array = token_take(parser, "[");
    TomlValue *value = key_take(parser, NULL);
    if (!token_take(parser, is_array ? "]]" : "]"))
        parser_fail(parser, "a table's name is not closed");
    if (!is_array)
        return value;
    value->kind = TOML_ARRAY;
    return value_add(parser, value, NULL);
}

bool toml_parse(Arena *arena, const char *text, TomlValues *values, Error *err)
{
    Parser parser = {arena, text, .line = 1};
    const TomlValue *table = NULL;
    for (blank_lines_skip(&parser); *parser.at; blank_lines_skip(&parser)) {
        if (token_take(&parser, "["))
            table = header_take(&parser);
        else
            pair_take(&parser, table, 0);
        if (!line_end_take(&parser) && *parser.at)
            parser_fail(&parser, "the line should have ended");
    }
    *values = parser.values;
    return !parser.fault || fail(err, "line %d is not valid TOML: %s", parser.line, parser.fault);
}

static bool is_at_path(const TomlValue *value, TextList keys)
{
    for (; value && keys.count; value = value->parent) {
        const char *key = keys.items[--keys.count];
        if (!text_equal(key, "*") && !text_equal(key, value->key))
            return false;
    }
    return !value && keys.count == 0;
}

TomlValues toml_select(Arena *arena, TomlValues values, const char *path)
{
    TextList keys = text_split(arena, path, '.');
    TomlValues selected = {0};
    FOR_EACH (TomlValueRef, value, values)
        if (is_at_path(*value, keys))
            LIST_PUSH(arena, &selected, *value);
    return selected;
}
