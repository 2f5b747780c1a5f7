/* cJSON reads the structure. It also rounds numbers, cuts strings at a bad escape and keeps
 * repeated keys, so the tokens are checked before it and the keys after it. */
#include "wrap/json.h"

#include <cjson/cJSON.h>
#include <string.h>

enum { DEPTH_LIMIT = 32, DIGIT_LIMIT = 15 /* what a double holds exactly */ };

static bool fail_at(Bytes bytes, const char *at, const char *problem, Error *err)
{
    size_t line = 1, column = 1;
    for (const char *before = bytes.data; before < at; before++) {
        line += *before == '\n';
        column = *before == '\n' ? 1 : column + ((*before & 0xC0) != 0x80);
    }
    return fail(err, "line %zu, column %zu: %s", line, column, problem);
}

/* Each `check_` function moves `*at` past a token, or to its fault and says what that is. The
 * bytes end in a NUL. */
static const char *check_escape(const char **at)
{
    const char *escape = *at + 1;
    if (*escape == 'u' && strspn(escape + 1, DIGITS "abcdefABCDEF") >= 4) {
        if (text_starts_with(escape, "u0000"))
            return "text may not hold a NUL character";
        *at += 6;
        return NULL;
    }
    if (!*escape || !strchr("\"\\/bfnrt", *escape))
        return "this is no JSON escape; write a backslash as `\\\\`, or use `/` in paths";
    *at += 2;
    return NULL;
}

static const char *check_string(const char **at, const char *end)
{
    for (++*at; **at != '"';) {
        if ((unsigned char)**at < ' ')
            return "the text lacks its closing quote, or holds a raw tab or control character";
        if (**at == '\\') {
            const char *problem = check_escape(at);
            if (problem)
                return problem;
            continue;
        }
        size_t length = text_character_length((Bytes){*at, (size_t)(end - *at)});
        if (length == 0)
            return "this is not UTF-8; save the file as UTF-8";
        *at += length;
    }
    ++*at;
    return NULL;
}

static const char *check_number(const char **at)
{
    const char *digits = *at + (**at == '-');
    size_t length = strspn(digits, DIGITS);
    if (digits[length] && strchr(".eE+-", digits[length]))
        return "numbers must be whole; write a version in quotes, as \"1.0\"";
    if (length == 0 || length > DIGIT_LIMIT || (digits[0] == '0' && digits + length > *at + 1))
        return "a number has 1 to 15 digits, and no leading zero";
    *at = digits + length;
    return NULL;
}

static const char *check_mark(const char **at, int *depth)
{
    char mark = **at;
    if (mark == '/' || mark == '#')
        return "JSON has no comments";
    if (mark == '\'' || text_starts_with(*at, "\xE2\x80\x9C"))
        return "JSON takes only straight double quotes";
    if (!mark || !strchr("{}[]:, \t\r\n" LETTERS, mark))
        return "this character cannot stand outside quotes";
    const char *next = mark == ',' ? *at + 1 + strspn(*at + 1, " \t\r\n") : "";
    if (*next == '}' || *next == ']')
        return "JSON allows no comma after the last item";
    *depth += (mark == '{' || mark == '[') - (mark == '}' || mark == ']');
    if (*depth > DEPTH_LIMIT)
        return "this is nested more than 32 levels deep";
    ++*at;
    return NULL;
}

static bool check_tokens(Bytes bytes, Error *err)
{
    int depth = 0;
    for (const char *at = bytes.data, *end = at + bytes.size; at < end;) {
        bool is_number = *at == '-' || (*at >= '0' && *at <= '9');
        const char *problem = *at == '"'  ? check_string(&at, end)
                              : is_number ? check_number(&at)
                                          : check_mark(&at, &depth);
        if (problem)
            return fail_at(bytes, at, problem, err);
    }
    return true;
}

static bool check_keys_differ(Arena *arena, const Json *object, Error *err)
{
    TextList keys = {arena_alloc(arena, object->members.count, sizeof(Text)), 0,
                     object->members.count};
    FOR_EACH (const JsonMember, member, object->members)
        LIST_PUSH(arena, &keys, member->key);
    text_list_sort(&keys);
    for (size_t i = 1; i < keys.count; i++)
        if (text_equal(keys.items[i - 1], keys.items[i]))
            return fail(err, "the key `%s` stands twice in one object", keys.items[i]);
    return true;
}

static bool tree_copy(Arena *arena, const cJSON *node, Json **json, Error *err)
{
    *json = cJSON_IsString(node)   ? json_text(arena, text_copy(arena, node->valuestring))
            : cJSON_IsNumber(node) ? json_number(arena, (int64_t)node->valuedouble)
            : cJSON_IsBool(node)   ? json_flag(arena, cJSON_IsTrue(node))
            : cJSON_IsArray(node)  ? json_new(arena, JSON_ARRAY)
            : cJSON_IsObject(node) ? json_new(arena, JSON_OBJECT)
                                   : json_new(arena, JSON_NULL);
    for (const cJSON *child = node->child; child; child = child->next) {
        Json *value;
        if (!tree_copy(arena, child, &value, err))
            return false;
        json_add(arena, *json, child->string ? text_copy(arena, child->string) : NULL, value);
    }
    return (*json)->kind != JSON_OBJECT || check_keys_differ(arena, *json, err);
}

static bool parse_terminated(Arena *arena, Bytes bytes, Json **json, Error *err)
{
    if (bytes.data[strspn(bytes.data, " \t\r\n")] == '\0')
        return fail(err, "the file is empty");
    if (!check_tokens(bytes, err))
        return false;
    const char *stop = bytes.data;
    cJSON *tree = cJSON_ParseWithLengthOpts(bytes.data, bytes.size + 1, &stop, true);
    if (!tree)
        return fail_at(bytes, stop,
                       *stop ? "this is not JSON; is a comma, colon, quote or bracket missing?"
                             : "the file ends too early",
                       err);
    bool ok = tree_copy(arena, tree, json, err);
    cJSON_Delete(tree);
    return ok;
}

bool json_parse(Arena *arena, Bytes bytes, Json **json, Error *err)
{
    if (bytes_are_utf16(bytes)) {
        error_set(err, ERROR_OTHER, "the file is UTF-16");
        return fail_with_hint(err, "save it as UTF-8");
    }
    bytes = bytes_skip_bom(bytes);
    bytes.data = text_slice(arena, bytes.data, bytes.size);
    return parse_terminated(arena, bytes, json, err);
}
