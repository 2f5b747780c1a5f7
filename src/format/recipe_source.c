/* What a recipe says of its sources, and of the packages that it takes from PyPI. */
#include "format/recipe_parts.h"

#include "base/path.h"
#include "format/pip_requirement.h"
#include "model/name.h"

#include <string.h>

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

static void patches_read(Reader *reader, const Json *object, RecipeSource *source)
{
    TextList paths = read_texts(reader, object, "patches", OPTIONAL);
    const Json *at = json_get(object, "patches");
    if (paths.count && !source->sha256)
        reader_fail(reader, at, "is for a download, and there is no `url` or `pypi`");
    FOR_EACH (Text, path, paths) {
        const char *inside = path_inside(reader->arena, *path);
        if (inside && !path_is_rooted(inside) && !strchr(inside, '\\'))
            LIST_PUSH(reader->arena, &source->patches, inside);
        else
            reader_fail(reader, at, "has `%s`, and takes paths inside the recipe's folder", *path);
    }
}

RecipeSource recipe_source_read(Reader *reader)
{
    const Json *object = read_member(reader, reader->root, "source", JSON_OBJECT, OPTIONAL);
    reader_allow_words(reader, object, "path url pypi sha256 patches files private");
    const char *path = read_text(reader, object, "path", OPTIONAL);
    RecipeSource source = {path ? path : ".", .url = read_text(reader, object, "url", OPTIONAL)};
    source.files = read_texts(reader, object, "files", OPTIONAL);
    source.is_private =
        !json_get(object, "private") || read_flag(reader, object, "private", REQUIRED);
    if (source.url || json_get(object, "pypi"))
        download_read(reader, object, &source);
    else if (json_get(object, "sha256"))
        reader_fail(reader, object, "has a `sha256` and no `url` or `pypi`");
    patches_read(reader, object, &source);
    return source;
}

TextList recipe_pypi_packages_read(Reader *reader, const char *key)
{
    TextList texts = read_texts(reader, reader->root, key, OPTIONAL);
    const Json *at = json_get(reader->root, key);
    bool is_for_test = text_equal(key, "test_requires");
    if (texts.count && is_for_test && !json_get(reader->root, "test"))
        reader_fail(reader, at, "is for a `test`, and there is none");
    if (texts.count && !is_for_test &&
        text_equal(json_as_text(json_get(reader->root, "kind")), "python"))
        reader_fail(reader, at, "is of no use to the kind `python`, which builds nothing");
    FOR_EACH (Text, text, texts) {
        PipRequirement requirement;
        Error malformed;
        if (!pip_requirement_parse(reader->arena, *text, &requirement, &malformed) ||
            requirement.source != PIP_BY_NAME)
            reader_fail(reader, at,
                        "has `%s`, and takes only packages of an index, as `NAME` or `NAME>=1,<2`",
                        requirement.text);
    }
    return texts;
}
