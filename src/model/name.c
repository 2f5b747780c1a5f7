#include "model/name.h"

#include <ctype.h>
#include <string.h>

enum { NAME_LIMIT = 80, PATH_LIMIT = 200 };

bool name_is_build_label(const char *text)
{
    size_t length = strlen(text);
    return text_is_made_of(text, LETTERS DIGITS "._-") && length <= NAME_LIMIT &&
           isalnum((unsigned char)text[0]) && isalnum((unsigned char)text[length - 1]);
}

const char *name_fold(Arena *arena, const char *text)
{
    char *normal = text_lower(arena, text), *end = normal;
    for (const char *at = normal; *at; at++) {
        if (!strchr("-_.", *at))
            *end++ = *at;
        else if (end == normal || end[-1] != '-')
            *end++ = '-';
    }
    *end = '\0';
    return normal;
}

const char *name_for_files(Arena *arena, const char *name)
{
    return text_replace(arena, name, "-", "_");
}

bool name_parse(Arena *arena, const char *text, const char **name, Error *err)
{
    if (!name_is_build_label(text)) {
        error_set(err, ERROR_OTHER, "`%s` is not a valid name", text);
        return fail_with_hint(err,
                              "a name has up to %d letters, digits, `-`, `_` and `.`, and starts "
                              "and ends with a letter or digit",
                              NAME_LIMIT);
    }
    *name = name_fold(arena, text);
    return true;
}

bool name_is_module(const char *text)
{
    return text_is_made_of(text, LETTERS DIGITS "_.") && strlen(text) <= PATH_LIMIT &&
           !strchr(DIGITS ".", text[0]) && !strstr(text, "..") && !text_ends_with(text, ".");
}

const char *name_top_level(Arena *arena, const char *module)
{
    return text_slice(arena, module, strcspn(module, "."));
}

bool name_is_within_module(const char *name, const char *module)
{
    return text_starts_with(name, module) && strchr(".", name[strlen(module)]);
}

bool name_is_digest(const char *text)
{
    return strlen(text) == 64 && text_is_made_of(text, DIGITS "abcdef");
}

/* Windows takes these for devices, whatever follows a dot. */
static bool is_device_name(const char *part)
{
    char stem[5] = "";
    size_t length = strcspn(part, "./");
    while (length && part[length - 1] == ' ')
        length--;
    if (length != 3 && !(length == 4 && isdigit((unsigned char)part[3])))
        return false;
    for (size_t i = 0; i < 3; i++)
        stem[i] = (char)tolower((unsigned char)part[i]);
    if (length == 4)
        return text_equal(stem, "com") || text_equal(stem, "lpt");
    return text_equal(stem, "con") || text_equal(stem, "prn") || text_equal(stem, "aux") ||
           text_equal(stem, "nul");
}

const char *name_path_problem(const char *path)
{
    if (strlen(path) > PATH_LIMIT)
        return "it is longer than 200 characters";
    if (!text_is_made_of(path, LETTERS DIGITS "/._-+@=,() "))
        return "only ASCII letters, digits, spaces and `/._-+@=,()` may be used";
    for (const char *part = path;; part += strcspn(part, "/") + 1) {
        size_t length = strcspn(part, "/");
        if (length == 0)
            return "it is absolute, or has an empty part";
        if (part[length - 1] == '.' || part[length - 1] == ' ')
            return "a part of it ends in a dot or a space";
        if (is_device_name(part))
            return "Windows reserves that name";
        if (part[length] == '\0')
            return NULL;
    }
}
