/* What a recipe says of its sources, and of the packages that it takes from PyPI. */
#include "format/recipe_parts.h"

#include "model/name.h"

RecipeSource recipe_source_read(Reader *reader)
{
    const Json *object = read_member(reader, reader->root, "source", JSON_OBJECT, OPTIONAL);
    reader_allow_words(reader, object, "path url sha256 files private");
    const char *path = read_text(reader, object, "path", OPTIONAL);
    RecipeSource source = {path ? path : ".", .url = read_text(reader, object, "url", OPTIONAL)};
    source.files = read_texts(reader, object, "files", OPTIONAL);
    source.is_private =
        !json_get(object, "private") || read_flag(reader, object, "private", REQUIRED);
    if (!source.url && json_get(object, "sha256"))
        reader_fail(reader, object, "has a `sha256` and no `url`");
    if (!source.url)
        return source;
    source.sha256 = text_lower(reader->arena, read_text(reader, object, "sha256", REQUIRED));
    if (!name_is_digest(source.sha256))
        reader_fail(reader, json_get(object, "sha256"), "should be 64 hex digits");
    if (!text_starts_with(source.url, "https://") && !text_starts_with(source.url, "http://"))
        reader_fail(reader, json_get(object, "url"), "should start with https:// or http://");
    return source;
}

TextList recipe_pypi_packages_read(Reader *reader, const char *key)
{
    return read_texts(reader, reader->root, key, OPTIONAL);
}
