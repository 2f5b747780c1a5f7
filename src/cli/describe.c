#include "cli/describe.h"

#include "engine/yank_status.h"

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
    json_set(arena, object, "registry_fingerprint", json_text(arena, build->registry_fingerprint));
    json_set(arena, object, "digest", json_text(arena, build->hashes.digest));
    json_set(arena, object, "yanked", json_text(arena, build->yanked));
    return object;
}

Json *describe_builds(Arena *arena, Builds builds)
{
    Json *list = json_new(arena, JSON_ARRAY);
    FOR_EACH (BuildRef, build, builds)
        json_add(arena, list, NULL, describe_build(arena, *build));
    return list;
}

const char *describe_yank(Context *context, Wishes wishes, const Build *build,
                          const char *lock_path)
{
    Arena *arena = context->arena;
    TextList steps = yank_status_remedy(context, wishes, build, lock_path);
    return text_format(arena, "%s has been yanked: %s; to replace it, run %s",
                       build_title(arena, build), build->yanked,
                       text_join(arena, steps, ", then "));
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

Json *describe_lock_registries(Arena *arena, Registries registries)
{
    Json *list = json_new(arena, JSON_ARRAY);
    FOR_EACH (RegistryRef, registry, registries)
        if ((*registry)->is_from_lock)
            json_add(arena, list, NULL, registry_config_json(arena, &(*registry)->config));
    return list;
}
