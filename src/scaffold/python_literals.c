#include "scaffold/python_literals.h"

#include <string.h>

#define WORD LETTERS DIGITS "_"

static size_t string_length(const char *at)
{
    const char *triple = *at == '"' ? "\"\"\"" : "'''";
    const char *mark = text_starts_with(at, triple) ? triple : triple + 2;
    size_t length = strlen(mark);
    while (at[length] && !text_starts_with(at + length, mark))
        length += at[length] == '\\' && at[length + 1] ? 2 : 1;
    return length + (at[length] ? strlen(mark) : 0);
}

/* Words, strings and single marks. A line's end is a token only outside brackets. */
static TextList tokens_of(Arena *arena, const char *code)
{
    TextList tokens = {0};
    int depth = 0;
    for (size_t length; *code; code += length) {
        length = *code == '#'           ? strcspn(code, "\n")
                 : strchr("\"'", *code) ? string_length(code)
                                        : strspn(code, WORD);
        length += !length;
        depth += (strchr("([{", *code) != NULL) - (strchr(")]}", *code) != NULL);
        if (!strchr(depth > 0 ? "# \t\r\n" : "# \t\r", *code))
            LIST_PUSH(arena, &tokens, text_slice(arena, code, length));
    }
    return tokens;
}

static const char *token_at(TextList tokens, size_t place)
{
    return place < tokens.count ? tokens.items[place] : "\n";
}

/* NULL for any other token, and for a string with escapes or line ends. */
static const char *string_text(Arena *arena, const char *token)
{
    size_t length = strlen(token);
    if (length < 3 || !strchr("\"'", token[0]) || token[1] == token[0] || strpbrk(token, "\\\n"))
        return NULL;
    return text_slice(arena, token + 1, length - 2);
}

static const char *variable_find(Arena *arena, TextList tokens, const char *name)
{
    for (size_t i = 0; i < tokens.count; i++)
        if (text_equal(tokens.items[i], name) && (i == 0 || tokens.items[i - 1][0] == '\n') &&
            *token_at(tokens, i + 1) == '=' && *token_at(tokens, i + 3) == '\n')
            return string_text(arena, token_at(tokens, i + 2));
    return NULL;
}

const char *python_variable_text(Arena *arena, const char *code, const char *name)
{
    return variable_find(arena, tokens_of(arena, code), name);
}

const char *python_setup_text(Arena *arena, const char *code, const char *argument)
{
    TextList tokens = tokens_of(arena, code);
    size_t start = tokens.count;
    for (size_t i = 0; i < tokens.count; i++)
        if (text_equal(tokens.items[i], "setup") && *token_at(tokens, i + 1) == '(')
            start = i + 2;
    for (size_t i = start, depth = 1; i < tokens.count && depth; i++) {
        const char *token = tokens.items[i], *value = token_at(tokens, i + 2);
        depth += strchr("([{", *token) != NULL;
        depth -= strchr(")]}", *token) != NULL;
        if (depth == 1 && text_equal(token, argument) && *token_at(tokens, i + 1) == '=' &&
            strchr(",)", *token_at(tokens, i + 3)))
            return strchr(WORD, *value) ? variable_find(arena, tokens, value)
                                        : string_text(arena, value);
    }
    return NULL;
}
