#include "format/pip_requirement.h"

#include "model/name.h"
#include "wrap/url.h"

#include <string.h>

#define NAME_CHARACTERS LETTERS DIGITS "._-"
#define FROZEN_SCHEME "qpkg://"

/* The trimmed text before `mark`. `*after` is that after it, or NULL when there is no mark. */
static const char *text_cut(Arena *arena, const char *text, const char *mark, const char **after)
{
    const char *at = strstr(text, mark);
    *after = at ? text_trim(arena, at + strlen(mark)) : NULL;
    return text_trim(arena, at ? text_slice(arena, text, (size_t)(at - text)) : text);
}

static bool is_location(Arena *arena, const char *text)
{
    const char *start = text_lower(arena, text_slice(arena, text, strcspn(text, "@;[")));
    return text[0] == '.' || text_starts_with(text, "${") || strpbrk(start, "/\\") ||
           text_matches_any(
               arena, text_trim(arena, start),
               "git+* file:* *.whl *.zip *.tar *.tar.gz *.tar.bz2 *.tar.xz *.tgz *.qpkg");
}

/* A URL may hold semicolons, so the one before its marker has a space beside it. */
static bool location_read(Arena *arena, const char *text, PipRequirement *requirement, Error *err)
{
    const char *mark = !strchr(text, ':') ? ";" : strstr(text, " ;") ? " ;" : "; ";
    requirement->source = PIP_BY_LOCATION;
    requirement->location = text_cut(arena, text, mark, &requirement->marker);
    if (text_ends_with(requirement->location, ".qpkg")) {
        error_set(err, ERROR_OTHER, "pip cannot install `%s`", requirement->text);
        return fail_with_hint(err, "name a FILE.qpkg on the command line, with `--signer`");
    }
    const char *egg = strstr(requirement->location, "#egg=");
    if (egg && !requirement->name)
        requirement->name =
            name_fold(arena, text_slice(arena, egg + 5, strspn(egg + 5, NAME_CHARACTERS)));
    return true;
}

static bool frozen_read(Arena *arena, PipRequirement *requirement, Error *err)
{
    const char *text,
        *name = text_cut(arena, requirement->location + strlen(FROZEN_SCHEME), "/", &text);
    Version version;
    if (!text || !text_equal(name_fold(arena, name), requirement->name) ||
        !version_parse(arena, text, &version, err))
        return fail(err, "`%s` should be `NAME @ " FROZEN_SCHEME "NAME/VERSION`",
                    requirement->text);
    requirement->source = PIP_FROZEN;
    requirement->range = text_format(arena, "==%s", version.text);
    return true;
}

/* Looser than range_parse, since the range may be for pip alone. */
static bool looks_like_range(Arena *arena, const char *text)
{
    TextList clauses = text_split(arena, text, ',');
    FOR_EACH (Text, clause, clauses) {
        const char *version = *clause + strspn(*clause, "<>=!~");
        if (version == *clause ||
            !text_is_made_of(version + strspn(version, " "), NAME_CHARACTERS "*+!"))
            return false;
    }
    return true;
}

static bool fail_malformed(const PipRequirement *requirement, Error *err)
{
    error_set(err, ERROR_OTHER, "`%s` is not a requirement", requirement->text);
    return fail_with_hint(err, "write one to a line, as `NAME`, `NAME>=1,<2` or `NAME @ URL`");
}

static bool named_read(Arena *arena, const char *text, PipRequirement *requirement, Error *err)
{
    const char *name = text_slice(arena, text, strspn(text, NAME_CHARACTERS));
    const char *rest = text_trim(arena, text + strlen(name));
    if (rest[0] == '[')
        requirement->extras = text_cut(arena, rest + 1, "]", &rest);
    if (!rest || !name_parse(arena, name, &requirement->name, err) || text_equal(rest, "@"))
        return fail_malformed(requirement, err);
    if (rest[0] == '@')
        return location_read(arena, rest + 1, requirement, err) &&
               (!text_starts_with(requirement->location, FROZEN_SCHEME) ||
                frozen_read(arena, requirement, err));
    const char *range = text_cut(arena, rest, ";", &requirement->marker);
    requirement->range =
        text_matches(range, "(*)") ? text_slice(arena, range + 1, strlen(range) - 2) : range;
    return looks_like_range(arena, requirement->range) || fail_malformed(requirement, err);
}

bool pip_requirement_parse(Arena *arena, const char *text, PipRequirement *requirement, Error *err)
{
    text = text_replace_characters(text_trim(arena, text), "\t", ' ');
    *requirement = (PipRequirement){urls_hide_logins(arena, text), .range = ""};
    if (!text_is_printable(text))
        return fail(err, "`%s` has a control character, or is not in UTF-8", requirement->text);
    return is_location(arena, text) ? location_read(arena, text, requirement, err)
                                    : named_read(arena, text, requirement, err);
}

bool pip_requirement_clauses(Arena *arena, const PipRequirement *requirement, TextList *clauses,
                             bool *is_wheel_pin, Error *err)
{
    Range range;
    *is_wheel_pin = false;
    if (!range_parse(arena, text_replace(arena, requirement->range, "===", "=="), &range, err))
        return false;
    TextList own = text_split(arena, range.text, ',');
    FOR_EACH (Text, clause, own) {
        const char *local = NULL, *mark = strstr(*clause, "+qpkg.") ? "+qpkg." : ".qpkg.";
        text_list_add_once(arena, clauses,
                           **clause == '=' ? text_cut(arena, *clause, mark, &local) : *clause);
        *is_wheel_pin |= local != NULL;
    }
    return true;
}
