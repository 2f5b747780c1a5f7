/* Each line as a version, a range, a request, a path and a date. */
#include "base/date.h"
#include "fuzz.h"
#include "model/name.h"
#include "model/package.h"

#include <string.h>

enum { LINE_LIMIT = 6 };

static int sign_of(int order)
{
    return (order > 0) - (order < 0);
}

static bool version_reprint(Arena *arena, Bytes bytes, Bytes *printed, Error *err)
{
    Version version, again;
    if (!version_parse(arena, bytes.data, &version, err))
        return false;
    REQUIRE(version_parse(arena, version.text, &again, err));
    REQUIRE(version_compare(&version, &again) == 0);
    Range pin;
    REQUIRE(range_parse(arena, text_format(arena, "==%s", version.text), &pin, err));
    REQUIRE(range_is_pin(&pin) && range_contains(&pin, &version));
    *printed = bytes_of(version.text);
    return true;
}

static bool spec_reprint(Arena *arena, Bytes bytes, Bytes *printed, Error *err)
{
    Spec spec;
    if (!spec_parse(arena, bytes.data, &spec, err))
        return false;
    *printed = bytes_of(spec_text(arena, &spec));
    return true;
}

static void line_check(Arena *arena, const char *line)
{
    fuzz_round_trip(arena, bytes_of(line), version_reprint);
    fuzz_round_trip(arena, bytes_of(line), spec_reprint);
    int64_t seconds;
    REQUIRE(!date_parse(line, &seconds) || text_equal(date_format(arena, seconds), line));
    const char *framed = text_format(arena, "/%s/", line);
    if (!name_path_problem(line))
        REQUIRE(!strstr(framed, "/../") && !strstr(framed, "//") && !strpbrk(line, "\\:"));
}

static void order_check(const Version *a, const Version *b, const Version *c)
{
    REQUIRE(sign_of(version_compare(a, b)) == -sign_of(version_compare(b, a)));
    if (version_compare(a, b) <= 0 && version_compare(b, c) <= 0)
        REQUIRE(version_compare(a, c) <= 0);
}

/* A range holds the same versions once it has been written out. */
static void range_check(Arena *arena, const char *line, const Version *version)
{
    Range range, again;
    Error err;
    if (!range_parse(arena, line, &range, &err))
        return;
    REQUIRE(range_parse(arena, range.text, &again, &err));
    REQUIRE(range_contains(&range, version) == range_contains(&again, version));
    REQUIRE(range_names_prerelease(&range) == range_names_prerelease(&again));
}

void fuzz_input(Arena *arena, Bytes input)
{
    TextList lines = text_split(arena, fuzz_text(arena, input), '\n');
    lines.count = lines.count < LINE_LIMIT ? lines.count : LINE_LIMIT;
    LIST(Version) versions = {0};
    FOR_EACH (Text, line, lines) {
        Version version;
        Error err;
        line_check(arena, *line);
        REQUIRE(numbers_compare(*line, lines.items[0]) == -numbers_compare(lines.items[0], *line));
        if (version_parse(arena, *line, &version, &err))
            LIST_PUSH(arena, &versions, version);
    }
    FOR_EACH (const Version, a, versions) {
        range_check(arena, lines.items[0], a);
        FOR_EACH (const Version, b, versions)
            FOR_EACH (const Version, c, versions)
                order_check(a, b, c);
    }
}
