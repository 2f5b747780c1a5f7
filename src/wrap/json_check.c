#include "wrap/json_check.h"

#include <string.h>

enum { DEPTH_LIMIT = 32, DIGIT_LIMIT = 15 /* what a double holds exactly */ };

/* A value costs some hundred bytes in the tree. The shortest that qpkg writes many of is `"80",`.
 */
enum { VALUE_LIMIT = 100000, BYTES_PER_VALUE = 5 };

bool json_fail_at(Bytes bytes, const char *at, const char *problem, Error *err)
{
    size_t line = 1, column = 1;
    for (const char *before = bytes.data; before < at; before++) {
        line += *before == '\n';
        column = *before == '\n' ? 1 : column + ((*before & 0xC0) != 0x80);
    }
    return fail(err, "line %zu, column %zu: %s", line, column, problem);
}

/* Each `check_` function moves `*at` past a token, or to its fault and says what that is. */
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

bool json_check(Bytes bytes, Error *err)
{
    if (bytes.data[strspn(bytes.data, " \t\r\n")] == '\0')
        return fail(err, "the file is empty");
    int depth = 0;
    for (const char *at = bytes.data, *end = at + bytes.size; at < end;) {
        bool is_number = *at == '-' || (*at >= '0' && *at <= '9');
        const char *problem = *at == '"'  ? check_string(&at, end)
                              : is_number ? check_number(&at)
                                          : check_mark(&at, &depth);
        if (problem)
            return json_fail_at(bytes, at, problem, err);
    }
    return true;
}

/* Each value but the outermost follows a comma, or is the first in its brackets. */
static size_t values_count(Bytes bytes, size_t *spaces)
{
    size_t count = 1;
    char last = '\0';
    for (size_t i = 0; i < bytes.size; i++) {
        char mark = bytes.data[i];
        if ((unsigned char)mark <= ' ') {
            ++*spaces;
            continue;
        }
        count += mark == ',' || (last == '[' && mark != ']') || (last == '{' && mark != '}');
        last = mark;
        if (mark == '"')
            for (i++; i < bytes.size && bytes.data[i] != '"'; i++)
                i += bytes.data[i] == '\\';
    }
    return count;
}

bool json_check_value_count(Bytes bytes, Error *err)
{
    size_t spaces = 0, count = bytes.size > VALUE_LIMIT ? values_count(bytes, &spaces) : 0;
    if (count <= VALUE_LIMIT || count <= (bytes.size - spaces) / BYTES_PER_VALUE)
        return true;
    return fail(err,
                "it has %zu values; the limit is %d, or one for every %d bytes that are not "
                "spaces, if that is more",
                count, VALUE_LIMIT, BYTES_PER_VALUE);
}
