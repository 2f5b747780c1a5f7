/* What a recipe says of its sources, and of the packages that it takes from PyPI. */
#include "format/recipe_parts.h"

#include "base/path.h"
#include "format/pip_requirement.h"
#include "model/name.h"

static void release_read(Reader *reader, const Json *at, const char *text, RecipeSource *source)
{
    Spec spec;
    Error malformed;
    if (!spec_parse(reader->arena, text, &spec, &malformed) || !range_is_pin(&spec.range) ||
        spec.range.clauses.count != 1) {
        reader_fail(reader, at, "should name one release, as `NAME==VERSION`");
        return;
    }
    source->pypi_name = spec.name;
    source->pypi_version = spec.range.clauses.items[0].version.text;
}

static void download_read(Reader *reader, const Json *object, RecipeSource *source)
{
    const char *release = read_text(reader, object, "pypi", OPTIONAL), *url = source->url;
    if (release && url)
        reader_fail(reader, object, "has both a `url` and a `pypi`");
    source->sha256 = text_lower(reader->arena, read_text(reader, object, "sha256", REQUIRED));
    if (!name_is_digest(source->sha256))
        reader_fail(reader, json_get(object, "sha256"), "should be 64 hex digits");
    if (release)
        release_read(reader, json_get(object, "pypi"), release, source);
    if (url && !text_starts_with(url, "https://") && !text_starts_with(url, "http://"))
        reader_fail(reader, json_get(object, "url"), "should start with https:// or http://");
}

RecipeSource recipe_source_read(Reader *reader)
{
    const Json *object = read_member(reader, reader->root, "source", JSON_OBJECT, OPTIONAL);
    reader_allow_words(reader, object, "path url pypi sha256 files private");
    const char *path = read_text(reader, object, "path", OPTIONAL);
    RecipeSource source = {path ? path : ".", .url = read_text(reader, object, "url", OPTIONAL)};
    source.files = read_texts(reader, object, "files", OPTIONAL);
    source.is_private =
        !json_get(object, "private") || read_flag(reader, object, "private", REQUIRED);
    if (source.url || json_get(object, "pypi"))
        download_read(reader, object, &source);
    else if (json_get(object, "sha256"))
        reader_fail(reader, object, "has a `sha256` and no `url` or `pypi`");
    return source;
}

TextList recipe_pypi_packages_read(Reader *reader, const char *key)
{
    TextList texts = read_texts(reader, reader->root, key, OPTIONAL);
    FOR_EACH (Text, text, texts) {
        PipRequirement requirement;
        Error malformed;
        if (!pip_requirement_parse(reader->arena, *text, &requirement, &malformed) ||
            requirement.source != PIP_BY_NAME)
            reader_fail(reader, json_get(reader->root, key),
                        "has `%s`, and takes only packages of an index, as `NAME` or `NAME>=1,<2`",
                        requirement.text);
    }
    return texts;
}
