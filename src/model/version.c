#include "model/version.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { VERSION_LIMIT = 100, CLAUSE_LIMIT = 100 };

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Each `take_` function moves `*at` past what it recognises, or leaves it and returns false. */
static bool take_text(const char **at, const char *text)
{
    bool found = text_starts_with(*at, text);
    *at += found ? strlen(text) : 0;
    return found;
}

static bool take_number(const char **at, int64_t *number)
{
    size_t length = 0;
    while ((*at)[length] >= '0' && (*at)[length] <= '9')
        length++;
    if (length == 0 || length > 18)
        return false;
    for (*number = 0; length--; ++*at)
        *number = *number * 10 + (**at - '0');
    return true;
}

static const char *past_separator(const char *at)
{
    return at + (*at == '.' || *at == '-' || *at == '_');
}

/* `.rc-1`, `rc1` or `rc`. */
static bool take_marker(const char **at, const char *word, int64_t *number)
{
    const char *next = past_separator(*at);
    if (!take_text(&next, word))
        return false;
    *at = past_separator(next);
    *number = 0;
    if (!take_number(at, number) && !isalpha((unsigned char)**at))
        *at = next;
    return true;
}

static bool take_release(const char **at, Version *version)
{
    if (!take_number(at, &version->release[0]))
        return false;
    if (take_text(at, "!")) {
        version->epoch = version->release[0];
        if (!take_number(at, &version->release[0]))
            return false;
    }
    for (version->release_count = 1; **at == '.' && isdigit((unsigned char)(*at)[1]);) {
        ++*at;
        if (version->release_count == VERSION_PARTS ||
            !take_number(at, &version->release[version->release_count++]))
            return false;
    }
    return true;
}

static void take_suffixes(const char **at, Version *version)
{
    static const struct {
        const char *word;
        VersionStage stage;
    } stages[] = {
        {"alpha", STAGE_ALPHA}, {"a", STAGE_ALPHA},           {"beta", STAGE_BETA},
        {"b", STAGE_BETA},      {"preview", STAGE_CANDIDATE}, {"pre", STAGE_CANDIDATE},
        {"c", STAGE_CANDIDATE}, {"rc", STAGE_CANDIDATE},
    };
    for (size_t i = 0; i < COUNT_OF(stages) && version->stage == STAGE_FINAL; i++)
        if (take_marker(at, stages[i].word, &version->stage_number))
            version->stage = stages[i].stage;
    if (**at == '-' && isdigit((unsigned char)(*at)[1]))
        take_marker(at, "", &version->post);
    else if (!take_marker(at, "post", &version->post) && !take_marker(at, "rev", &version->post))
        take_marker(at, "r", &version->post);
    take_marker(at, "dev", &version->dev);
}

static bool take_local(Arena *arena, const char **at, Version *version)
{
    Buffer local = {.arena = arena};
    for (const char *part = *at + 1;; part = past_separator(*at)) {
        size_t length = strspn(part, LETTERS DIGITS);
        if (length == 0)
            return false;
        *at = part + length;
        while (strspn(part, DIGITS) == length && length > 1 && *part == '0') {
            part++;
            length--;
        }
        buffer_format(&local, "%s%.*s", local.size ? "." : "", (int)length, part);
        if (past_separator(*at) == *at)
            break;
    }
    version->local = buffer_text(&local);
    return true;
}

static const char *normal_text(Arena *arena, const Version *version)
{
    static const char *const stages[] = {"a", "b", "rc"};
    Buffer text = {.arena = arena};
    if (version->epoch)
        buffer_format(&text, "%" PRId64 "!", version->epoch);
    for (int i = 0; i < version->release_count; i++)
        buffer_format(&text, "%s%" PRId64, i ? "." : "", version->release[i]);
    if (version->stage != STAGE_FINAL)
        buffer_format(&text, "%s%" PRId64, stages[version->stage], version->stage_number);
    if (version->post >= 0)
        buffer_format(&text, ".post%" PRId64, version->post);
    if (version->dev >= 0)
        buffer_format(&text, ".dev%" PRId64, version->dev);
    if (version->local)
        buffer_format(&text, "+%s", version->local);
    return buffer_text(&text);
}

bool version_parse(Arena *arena, const char *text, Version *version, Error *err)
{
    *version = (Version){.stage = STAGE_FINAL, .post = -1, .dev = -1};
    const char *at = text_lower(arena, text_trim(arena, text));
    take_text(&at, "v");
    bool ok = strlen(at) <= VERSION_LIMIT && take_release(&at, version);
    if (ok)
        take_suffixes(&at, version);
    ok = ok && (*at != '+' || take_local(arena, &at, version)) && !*at;
    version->text = normal_text(arena, version);
    /* The normal form may be the longer one, and it is what gets written and read again. */
    if (ok && strlen(version->text) <= VERSION_LIMIT)
        return true;
    error_set(err, ERROR_OTHER, "`%s` is not a version", text);
    return fail_with_hint(err,
                          "versions are written as for pip, `1.2.0` or `2.0rc1`, with up to %d "
                          "numbers and %d characters",
                          VERSION_PARTS, VERSION_LIMIT);
}

static int compare_releases(const Version *a, const Version *b, int parts)
{
    int order = COMPARE(a->epoch, b->epoch);
    for (int i = 0; i < parts && order == 0; i++)
        order = COMPARE(a->release[i], b->release[i]);
    return order;
}

/* `1.0.dev1` comes before even `1.0a1`. */
static int stage_rank(const Version *version)
{
    bool only_dev = version->stage == STAGE_FINAL && version->post < 0 && version->dev >= 0;
    return only_dev ? -1 : (int)version->stage;
}

static int compare_public(const Version *a, const Version *b)
{
    int order = compare_releases(a, b, VERSION_PARTS);
    order = order ? order : COMPARE(stage_rank(a), stage_rank(b));
    order = order ? order : COMPARE(a->stage_number, b->stage_number);
    order = order ? order : COMPARE(a->post, b->post);
    /* No dev part, which is -1, sorts last. */
    return order ? order : COMPARE((uint64_t)a->dev, (uint64_t)b->dev);
}

/* Part by part: numbers by value and above words, words by their letters. */
static int compare_locals(const char *a, const char *b)
{
    while (*a && *b) {
        size_t a_length = strcspn(a, "."), b_length = strcspn(b, ".");
        bool a_number = strspn(a, DIGITS) == a_length, b_number = strspn(b, DIGITS) == b_length;
        int by_length = COMPARE(a_length, b_length);
        int order = COMPARE(a_number, b_number);
        order = order || !a_number ? order : by_length;
        order = order ? order : strncmp(a, b, a_length < b_length ? a_length : b_length);
        if (order || by_length)
            return order ? order : by_length;
        a = past_separator(a + a_length);
        b = past_separator(b + b_length);
    }
    return COMPARE(*a != '\0', *b != '\0');
}

int version_compare(const Version *a, const Version *b)
{
    int order = compare_public(a, b);
    return order ? order : compare_locals(a->local ? a->local : "", b->local ? b->local : "");
}

bool version_is_prerelease(const Version *version)
{
    return version->stage != STAGE_FINAL || version->dev >= 0;
}

static const char *const operators[] = {"~=", "==", "!=", "<=", ">=", "<", ">"};

static bool clause_is_meaningful(const Clause *clause)
{
    const Version *version = &clause->version;
    bool equality = clause->kind == CLAUSE_EQUAL || clause->kind == CLAUSE_NOT_EQUAL;
    if (clause->wildcard)
        return equality && !version_is_prerelease(version) && version->post < 0 && !version->local;
    return (equality || !version->local) &&
           (clause->kind != CLAUSE_COMPATIBLE || version->release_count > 1);
}

static bool clause_parse(Arena *arena, const char *text, Clause *clause, Error *err)
{
    const char *at = text;
    size_t kind = 0;
    while (kind < COUNT_OF(operators) && !take_text(&at, operators[kind]))
        kind++;
    clause->kind = (ClauseKind)kind;
    clause->wildcard = text_ends_with(at, ".*");
    at = text_slice(arena, at, strlen(at) - (clause->wildcard ? 2 : 0));
    if (kind < COUNT_OF(operators) && version_parse(arena, at, &clause->version, err) &&
        clause_is_meaningful(clause))
        return true;
    error_set(err, ERROR_OTHER, "`%s` is not a version range", text);
    return fail_with_hint(err, "ranges are written as for pip: `==1.2`, `>=1,<2`, `~=1.4`");
}

bool range_parse(Arena *arena, const char *text, Range *range, Error *err)
{
    *range = (Range){0};
    TextList parts = text_split(arena, text_equal(text, "*") ? "" : text, ',');
    if (parts.count > CLAUSE_LIMIT)
        return fail(err, "the range has more than the limit of %d clauses", CLAUSE_LIMIT);
    FOR_EACH (Text, part, parts) {
        Clause clause;
        if (!clause_parse(arena, *part, &clause, err))
            return false;
        LIST_PUSH(arena, &range->clauses, clause);
        *part = text_format(arena, "%s%s%s", operators[clause.kind], clause.version.text,
                            clause.wildcard ? ".*" : "");
    }
    range->text = text_join(arena, parts, ",");
    return true;
}

static bool clause_equals(const Clause *clause, const Version *version)
{
    const Version *bound = &clause->version;
    if (clause->wildcard)
        return compare_releases(version, bound, bound->release_count) == 0;
    return (bound->local ? version_compare : compare_public)(version, bound) == 0;
}

/* `<2` leaves out 2's own pre-releases, the first of which is `2.dev0`. */
static bool is_below(const Version *version, Version bound)
{
    if (!version_is_prerelease(&bound))
        bound.dev = 0;
    return compare_public(version, &bound) < 0;
}

/* `>2` leaves out 2's own post-releases. */
static bool is_above(const Version *version, Version bound)
{
    if (bound.post < 0 && bound.dev < 0)
        bound.post = INT64_MAX;
    return compare_public(version, &bound) > 0;
}

static bool clause_contains(const Clause *clause, const Version *version)
{
    const Version *bound = &clause->version;
    switch (clause->kind) {
    case CLAUSE_COMPATIBLE:
        return compare_public(version, bound) >= 0 &&
               compare_releases(version, bound, bound->release_count - 1) == 0;
    case CLAUSE_EQUAL:
        return clause_equals(clause, version);
    case CLAUSE_NOT_EQUAL:
        return !clause_equals(clause, version);
    case CLAUSE_AT_MOST:
        return compare_public(version, bound) <= 0;
    case CLAUSE_AT_LEAST:
        return compare_public(version, bound) >= 0;
    case CLAUSE_BELOW:
        return is_below(version, *bound);
    case CLAUSE_ABOVE:
        return is_above(version, *bound);
    }
    return false;
}

bool range_contains(const Range *range, const Version *version)
{
    FOR_EACH (const Clause, clause, range->clauses)
        if (!clause_contains(clause, version))
            return false;
    return true;
}

bool range_names_prerelease(const Range *range)
{
    FOR_EACH (const Clause, clause, range->clauses)
        if (clause->kind != CLAUSE_NOT_EQUAL && version_is_prerelease(&clause->version))
            return true;
    return false;
}

bool range_is_pin(const Range *range)
{
    FOR_EACH (const Clause, clause, range->clauses)
        if (clause->kind == CLAUSE_EQUAL && !clause->wildcard)
            return true;
    return false;
}

int64_t numbers_part(const char *text, int index)
{
    int64_t number = 0;
    for (int i = 0; i <= index; i++)
        if ((i > 0 && !take_text(&text, ".")) || !take_number(&text, &number))
            return 0;
    return number;
}

int numbers_compare(const char *a, const char *b)
{
    int order = 0;
    for (int i = 0; i < 4 && order == 0; i++)
        order = COMPARE(numbers_part(a, i), numbers_part(b, i));
    return order;
}
