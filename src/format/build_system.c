#include "format/build_system.h"

#include "format/toml.h"

static bool texts_select(Arena *arena, TomlValues values, const char *path, TextList *texts,
                         Error *err)
{
    TomlValues items = toml_select(arena, values, path);
    FOR_EACH (TomlValueRef, item, items) {
        if ((*item)->kind != TOML_STRING)
            return fail(err, "line %d: `[build-system]` should have text in quotes there",
                        (*item)->line);
        LIST_PUSH(arena, texts, (*item)->text);
    }
    return true;
}

bool build_system_parse(Arena *arena, const char *text, BuildSystem *system, Error *err)
{
    TomlValues values;
    TextList backends = {0};
    *system = (BuildSystem){0};
    if (!toml_parse(arena, text, &values, err) ||
        !texts_select(arena, values, "build-system.build-backend", &backends, err) ||
        !texts_select(arena, values, "build-system.backend-path.*", &system->backend_path, err) ||
        !texts_select(arena, values, "build-system.requires.*", &system->requirements, err))
        return false;
    system->backend = backends.count ? backends.items[0] : "setuptools.build_meta:__legacy__";
    if (!backends.count)
        LIST_PUSH(arena, &system->requirements, "setuptools>=40.8.0");
    return true;
}
