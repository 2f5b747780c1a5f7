#include "cli/describe.h"

#include <inttypes.h>

Json *describe_build(Arena *arena, const Build *build)
{
    if (!build)
        return json_new(arena, JSON_NULL);
    Json *object = json_new(arena, JSON_OBJECT);
    json_set(arena, object, "name", json_text(arena, build->name));
    json_set(arena, object, "version", json_text(arena, build->version.text));
    json_set(arena, object, "build", json_text(arena, build->label));
    json_set(arena, object, "revision", json_number(arena, build->revision));
    json_set(arena, object, "registry", json_text(arena, build->registry));
    json_set(arena, object, "digest", json_text(arena, build->seal.digest));
    return object;
}

const char *describe_count(Arena *arena, size_t count, const char *noun)
{
    return text_format(arena, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

const char *describe_label(Arena *arena, const Build *build)
{
    return build->revision
               ? text_format(arena, "%s, revision %" PRId64, build->label, build->revision)
               : build->label;
}
