#include "scaffold/conditions.h"

#include <string.h>

#define WORD LETTERS DIGITS "_"

enum { NESTING_LIMIT = 64 };

/* In this order `&&` is the lower of two, and `||` the higher. */
typedef enum { NO, MAYBE, YES } Truth;

typedef struct {
    const Macros *macros;
    TextList tokens;
    size_t at;
    int depth;
} Condition;

/* One `#if` with its `#elif`s and `#else`. */
typedef struct {
    bool is_outer_live, is_settled;
} Group;

static Truth lower(Truth a, Truth b)
{
    return a < b ? a : b;
}

static Truth higher(Truth a, Truth b)
{
    return a > b ? a : b;
}

static bool token_take(Condition *condition, const char *patterns)
{
    bool is_next = condition->at < condition->tokens.count &&
                   text_matches_any(condition->macros->arena,
                                    condition->tokens.items[condition->at], patterns);
    condition->at += is_next;
    return is_next;
}

static Truth macro_read(Condition *condition, bool asks_value)
{
    const Macros *macros = condition->macros;
    if (!token_take(condition, "*"))
        return MAYBE;
    const char *name = condition->tokens.items[condition->at - 1];
    if (text_is_made_of(name, DIGITS))
        return text_is_made_of(name, "0") ? NO : YES;
    if (text_list_has(macros->uncertain, name))
        return MAYBE;
    bool is_zero = asks_value && text_list_has(macros->zero, name);
    return text_list_has(macros->defined, name) && !is_zero ? YES : NO;
}

static Truth alternatives_read(Condition *condition);

static Truth operand_read(Condition *condition)
{
    bool is_negated = false;
    while (token_take(condition, "! not"))
        is_negated = !is_negated;
    bool asks_value = !token_take(condition, "defined");
    bool has_brackets = condition->depth < NESTING_LIMIT && token_take(condition, "(");
    condition->depth++;
    Truth truth = asks_value && has_brackets ? alternatives_read(condition)
                                             : macro_read(condition, asks_value);
    condition->depth--;
    if (has_brackets && !token_take(condition, ")"))
        return MAYBE;
    /* A comparison of a macro with a number or another macro. */
    if (token_take(condition, "== != < > <= >="))
        return token_take(condition, "*"), MAYBE;
    return is_negated ? YES - truth : truth;
}

static Truth alternatives_read(Condition *condition)
{
    Truth any = NO;
    do {
        Truth all = YES;
        do
            all = lower(all, operand_read(condition));
        while (token_take(condition, "&& and"));
        any = higher(any, all);
    } while (token_take(condition, "|| or"));
    return any;
}

/* Of the directive whose name is the second token. */
static Truth directive_truth(const Macros *macros, const char *name, TextList tokens)
{
    Condition condition = {macros, tokens, .at = 2};
    if (text_equal(name, "else"))
        return YES;
    if (text_ends_with(name, "def"))
        return text_ends_with(name, "ndef") ? YES - macro_read(&condition, false)
                                            : macro_read(&condition, false);
    Truth truth = alternatives_read(&condition);
    return condition.at == tokens.count ? truth : MAYBE;
}

/* The length of the comment, string or joined line end at `at`, or 0. */
static size_t ignored_length(const char *at)
{
    if (text_starts_with(at, "//"))
        return strcspn(at, "\n");
    if (text_starts_with(at, "/*")) {
        const char *end = strstr(at + 2, "*/");
        return end ? (size_t)(end - at) + 2 : strlen(at);
    }
    if (text_starts_with(at, "\\\n") || text_starts_with(at, "\\\r\n"))
        return strcspn(at, "\n") + 1;
    if (*at != '"')
        return strspn(at, " \t\r");
    size_t length = 1;
    while (!strchr("\"\n", at[length]))
        length += at[length] == '\\' && at[length + 1] ? 2 : 1;
    return length + (at[length] == '"');
}

/* Moves `*text` to the next line. Only a directive keeps all of its tokens. */
static TextList line_take(Arena *arena, const char **text)
{
    TextList tokens = {0};
    const char *at = *text;
    bool is_first = true, is_directive = false;
    for (size_t length; !strchr("\n", *at); at += length) {
        if ((length = ignored_length(at)))
            continue;
        length = strspn(at, strchr("&|=<>", *at) ? "&|=<>" : WORD);
        length = text_starts_with(at, "!=") ? 2 : length + !length;
        is_directive |= is_first && *at == '#';
        is_first = false;
        if (is_directive || *at == '_')
            LIST_PUSH(arena, &tokens, text_slice(arena, at, length));
    }
    *text = at + (*at == '\n');
    return tokens;
}

TextList conditions_live_words(Macros *macros, const char *text)
{
    Arena *arena = macros->arena;
    LIST(Group) groups = {0};
    TextList words = {0};
    bool is_live = true;
    while (*text) {
        TextList tokens = line_take(arena, &text);
        const char *name = tokens.count > 1 && tokens.items[0][0] == '#' ? tokens.items[1] : "";
        bool opens = text_starts_with(name, "if");
        if (opens)
            LIST_PUSH(arena, &groups, (Group){.is_outer_live = is_live});
        Group *group = groups.count ? &groups.items[groups.count - 1] : NULL;
        if (group && (opens || text_starts_with(name, "el"))) {
            Truth truth = group->is_settled ? NO : directive_truth(macros, name, tokens);
            is_live = group->is_outer_live && truth != NO;
            group->is_settled |= truth == YES;
        } else if (group && text_equal(name, "endif")) {
            is_live = group->is_outer_live;
            groups.count--;
        } else if (is_live) {
            text_list_add_all(arena, &words, tokens);
            if (tokens.count > 2 && (text_equal(name, "define") || text_equal(name, "undef")))
                text_list_add_once(arena, &macros->uncertain, tokens.items[2]);
        }
    }
    return words;
}

void macros_learn(Macros *macros, TextList flags, NamedFiles code)
{
    Arena *arena = macros->arena;
    TextList seen = {0};
    /* The last flag for a macro wins. */
    for (size_t i = flags.count; i-- > 0;) {
        const char *flag = flags.items[i];
        if (!text_matches_any(arena, flag, "-D* -U*"))
            continue;
        const char *name = text_slice(arena, flag + 2, strspn(flag + 2, WORD));
        if (flag[1] == 'D' && !text_list_has(seen, name)) {
            LIST_PUSH(arena, &macros->defined, name);
            if (text_ends_with(flag, "=0"))
                LIST_PUSH(arena, &macros->zero, name);
        }
        LIST_PUSH(arena, &seen, name);
    }
    /* A definition in one file can bring in lines of another, with further definitions. */
    for (size_t known = SIZE_MAX; known != macros->uncertain.count;) {
        known = macros->uncertain.count;
        FOR_EACH (const NamedFile, file, code)
            conditions_live_words(macros, file->contents.data);
    }
}
