#include "format/wheel_metadata.h"

#include "format/marker.h"
#include "model/name.h"

#include <string.h>

/* A longer `License` is the licence's whole text. */
enum { LICENSE_LIMIT = 100, KEYWORD_LIMIT = 100 };

#define LICENSE_CLASSIFIER "License :: "

/* ---- METADATA ---- */

typedef struct {
    const char *key;   /* in lower case */
    const char *value; /* on one line */
    Bytes lines;       /* as they are written */
} Header;

typedef LIST(Header) Headers;

static const char *line_after(const char *line)
{
    line += strcspn(line, "\n");
    return *line ? line + 1 : line;
}

/* A line that starts with a space goes on with the one before, and an empty one ends them. */
static Headers headers_parse(Arena *arena, const char *text, const char **body)
{
    Headers headers = {0};
    while (*text && !strchr("\r\n", *text)) {
        const char *end = line_after(text);
        while (*end == ' ' || *end == '\t')
            end = line_after(end);
        size_t size = (size_t)(end - text), length = strcspn(text, ":\n");
        char *line = text_replace_characters(text_slice(arena, text, size), "\t\r\n", ' ');
        LIST_PUSH(arena, &headers,
                  (Header){text_lower(arena, text_slice(arena, text, length)),
                           text_trim(arena, line + length + (length < size)),
                           {text, size}});
        text = end;
    }
    *body = text;
    return headers;
}

static TextList values_of(Arena *arena, Headers headers, const char *key)
{
    TextList values = {0};
    FOR_EACH (const Header, header, headers)
        if (text_equal(header->key, key) && *header->value && text_is_printable(header->value) &&
            !text_equal(header->value, "UNKNOWN"))
            LIST_PUSH(arena, &values, header->value);
    return values;
}

static const char *value_of(Arena *arena, Headers headers, const char *key)
{
    TextList values = values_of(arena, headers, key);
    return values.count ? values.items[0] : NULL;
}

static const char *license_choose(Arena *arena, Headers headers)
{
    const char *expression = value_of(arena, headers, "license-expression");
    const char *text = value_of(arena, headers, "license");
    TextList classifiers = values_of(arena, headers, "classifier");
    if (expression || (text && strlen(text) <= LICENSE_LIMIT))
        return expression ? expression : text;
    FOR_EACH (Text, classifier, classifiers)
        if (text_starts_with(*classifier, LICENSE_CLASSIFIER))
            return text_trim(arena, strrchr(*classifier, ':') + 1);
    return NULL;
}

bool wheel_metadata_parse(Arena *arena, Bytes bytes, WheelMetadata *metadata, Error *err)
{
    const char *body;
    Headers headers = headers_parse(arena, text_slice(arena, bytes.data, bytes.size), &body);
    const char *name = value_of(arena, headers, "name");
    const char *version = value_of(arena, headers, "version");
    const char *summary = value_of(arena, headers, "summary");
    const char *keywords = value_of(arena, headers, "keywords");
    *metadata = (WheelMetadata){.summary = summary ? summary : "",
                                .license = license_choose(arena, headers),
                                .requires_dist = values_of(arena, headers, "requires-dist"),
                                .requires_python = value_of(arena, headers, "requires-python")};
    if (keywords)
        metadata->keywords = text_split(arena, keywords, strchr(keywords, ',') ? ',' : ' ');
    if (metadata->keywords.count > KEYWORD_LIMIT)
        metadata->keywords.count = KEYWORD_LIMIT;
    if (!name || !version)
        return fail(err, "it has no `%s`", name ? "Version" : "Name");
    return name_parse(arena, name, &metadata->name, err) &&
           version_parse(arena, version, &metadata->version, err);
}

PipRequirements wheel_metadata_requirements(Arena *arena, const WheelMetadata *metadata,
                                            const Host *host)
{
    PipRequirements requirements = {0};
    FOR_EACH (Text, text, metadata->requires_dist) {
        PipRequirement requirement;
        MarkerVerdict verdict = {.holds = FLAG_TRUE};
        Error unreadable;
        if (pip_requirement_parse(arena, *text, &requirement, &unreadable) && requirement.name &&
            (!requirement.marker ||
             marker_evaluate(requirement.marker, host, &verdict, &unreadable)) &&
            verdict.holds == FLAG_TRUE)
            LIST_PUSH(arena, &requirements, requirement);
    }
    return requirements;
}

Bytes wheel_metadata_amend(Arena *arena, Bytes bytes, const char *version, TextList further)
{
    const char *body;
    Headers headers = headers_parse(arena, text_slice(arena, bytes.data, bytes.size), &body);
    Buffer amended = {.arena = arena};
    FOR_EACH (const Header, header, headers) {
        if (!text_equal(header->key, "version")) {
            buffer_add(&amended, header->lines.data, header->lines.size);
            continue;
        }
        buffer_format(&amended, "Version: %s\n", version);
        FOR_EACH (Text, requirement, further)
            buffer_format(&amended, "Requires-Dist: %s\n", *requirement);
    }
    buffer_add_text(&amended, body);
    return buffer_bytes(&amended);
}

/* ---- Tags ---- */

static bool platform_parse(Arena *arena, const char *tag, Requirements *needs, Error *err)
{
    static const char *const systems[][2] = {
        {"linux", "linux_* manylinux* musllinux_*"},
        {"macos", "macosx_*"},
        {"windows", "win32 win_*"},
    };
    static const char *const processors[][2] = {
        {"x86_64", "*_x86_64 *_amd64"}, {"aarch64", "*_aarch64 *_arm64 *_universal2"},
        {"x86", "*_i686 win32"},        {"arm", "*_armv7l"},
        {"ppc64le", "*_ppc64le"},       {"ppc64", "*_ppc64"},
        {"s390x", "*_s390x"},           {"riscv64", "*_riscv64"},
    };
    if (text_equal(tag, "any"))
        return true;
    for (size_t i = 0; i < COUNT_OF(systems); i++)
        if (text_matches_any(arena, tag, systems[i][1]))
            requirement_set(arena, needs, (Requirement){"os", .text = systems[i][0]});
    for (size_t i = 0; i < COUNT_OF(processors); i++)
        if (text_matches_any(arena, tag, processors[i][1]))
            requirement_set(arena, needs, (Requirement){"arch", .text = processors[i][0]});
    return (requirement_text(*needs, "os") && requirement_text(*needs, "arch")) ||
           fail(err, "qpkg does not know the platform `%s`", tag);
}

static bool python_parse(Arena *arena, TextList pythons, const char *abi, Requirements *needs,
                         Error *err)
{
    PythonAbi parsed;
    const char *python = pythons.items[0];
    bool is_limited = text_equal(abi, "abi3"), is_tied = !is_limited && !text_equal(abi, "none");
    FOR_EACH (Text, each, pythons)
        if (!is_tied && text_starts_with(*each, "py3"))
            return true;
    if (!python_abi_parse(is_tied ? abi : python, &parsed) || parsed.major != 3)
        return fail(err, "it is for `%s-%s`, and qpkg serves CPython 3", python, abi);
    if (is_limited)
        requirement_set(
            arena, needs,
            (Requirement){"python_abi3", .text = text_format(arena, "3.%d", parsed.minor)});
    else if (is_tied || pythons.count == 1)
        requirement_set(arena, needs, (Requirement){"python_abi", .text = is_tied ? abi : python});
    return true;
}

bool wheel_tags_parse(Arena *arena, const char *file_name, Requirements *needs, Error *err)
{
    TextList parts = text_split(arena, text_lower(arena, file_name), '-'), tags[3] = {{0}};
    *needs = (Requirements){0};
    for (size_t i = 0; i < COUNT_OF(tags) && parts.count >= 5; i++)
        tags[i] = text_split(arena, parts.items[parts.count - 3 + i], '.');
    /* A browser adds ` (1)` to a second download. */
    if (tags[0].count && tags[1].count && tags[2].count > 1 && !strchr(file_name, '('))
        return python_parse(arena, tags[0], tags[1].items[0], needs, err) &&
               platform_parse(arena, tags[2].items[0], needs, err);
    error_set(err, ERROR_OTHER, "its name does not end in a wheel's tags");
    return fail_with_hint(err, "give it its name back, which is as NAME-1.0-py3-none-any.whl");
}

/* ---- RECORD and entry points ---- */

/* A line is `PATH,DIGEST,SIZE`, as CSV. Only the path can need quotes. */
bool wheel_record_parse(Arena *arena, const char *text, RecordEntries *entries, Error *err)
{
    TextList lines = text_split(arena, text, '\n');
    *entries = (RecordEntries){0};
    FOR_EACH (Text, line, lines) {
        char *path = text_copy(arena, *line), *size = strrchr(path, ',');
        if (size)
            *size = '\0';
        char *digest = strrchr(path, ',');
        if (!digest)
            return fail(err, "the line `%s` is not `PATH,DIGEST,SIZE`", *line);
        *digest++ = '\0';
        if (text_matches(path, "\"*\""))
            path = text_slice(arena, path + 1, strlen(path) - 2);
        if (!text_ends_with(text_replace_characters(path, "\\", '/'), "/"))
            LIST_PUSH(arena, entries, (RecordEntry){path, digest});
    }
    LIST_SORT_BY(entries, RecordEntry, path);
    return true;
}

TextList wheel_commands_parse(Arena *arena, const char *text)
{
    TextList lines = text_split(arena, text, '\n'), names = {0};
    bool is_among_scripts = false;
    FOR_EACH (Text, line, lines) {
        if (**line == '[')
            is_among_scripts = text_matches_any(arena, *line, "[console_scripts] [gui_scripts]");
        else if (is_among_scripts && !strchr("#;", **line))
            LIST_PUSH(arena, &names,
                      text_trim(arena, text_slice(arena, *line, strcspn(*line, "="))));
    }
    return names;
}
