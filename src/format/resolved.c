#include "format/resolved.h"

#include "format/entry.h"

static Wish wish_read(Reader *reader, const Json *object)
{
    Wish wish = {0};
    const char *spec = read_text(reader, object, "spec", REQUIRED);
    if (reader->ok && !spec_parse(reader->arena, spec, &wish.spec, reader->err))
        reader_adopt_failure(reader, object);
    if (!backend_parse(read_text(reader, object, "backend", OPTIONAL), &wish.backend))
        reader_fail(reader, object, "has an unknown backend");
    return wish;
}

static const Build *build_read(Reader *reader, const Json *object)
{
    Build *build = ARENA_NEW(reader->arena, Build);
    build->name = read_name(reader, object, "name");
    build->registry = json_get(object, "registry") ? read_name(reader, object, "registry") : NULL;
    if (json_get(object, "registry_fingerprint"))
        build->registry_fingerprint = read_digest(reader, object, "registry_fingerprint");
    build->registry_url = read_text(reader, object, "registry_url", OPTIONAL);
    build->hashes.digest = read_digest(reader, object, "digest");
    entry_read(reader, object, build);
    return build;
}

Wishes resolved_read_wishes(Reader *reader, const Json *object, const char *key)
{
    Wishes wishes = {0};
    const Json *list = read_short_list(reader, object, key, JSON_ARRAY, REQUIRED);
    FOR_EACH_OBJECT (item, reader, list)
        LIST_PUSH(reader->arena, &wishes, wish_read(reader, item));
    return wishes;
}

Builds resolved_read_builds(Reader *reader, const Json *object)
{
    Builds builds = {0};
    const Json *list = read_short_list(reader, object, "builds", JSON_ARRAY, REQUIRED);
    FOR_EACH_OBJECT (item, reader, list)
        LIST_PUSH(reader->arena, &builds, build_read(reader, item));
    return builds;
}

Json *resolved_wishes_json(Arena *arena, Wishes wishes)
{
    Json *list = json_new(arena, JSON_ARRAY);
    FOR_EACH (const Wish, wish, wishes) {
        Json *object = json_new(arena, JSON_OBJECT);
        json_set(arena, object, "spec", json_text(arena, spec_text(arena, &wish->spec)));
        json_set(arena, object, "backend", json_text(arena, backend_text(wish->backend)));
        json_add(arena, list, NULL, object);
    }
    return list;
}

Json *resolved_builds_json(Arena *arena, Builds builds)
{
    Json *list = json_new(arena, JSON_ARRAY);
    FOR_EACH (BuildRef, build, builds) {
        Json *object = json_new(arena, JSON_OBJECT);
        json_set(arena, object, "name", json_text(arena, (*build)->name));
        json_set(arena, object, "registry", json_text(arena, (*build)->registry));
        json_set(arena, object, "registry_fingerprint",
                 json_text(arena, (*build)->registry_fingerprint));
        json_set(arena, object, "registry_url", json_text(arena, (*build)->registry_url));
        json_set(arena, object, "digest", json_text(arena, (*build)->hashes.digest));
        entry_write(arena, object, *build);
        json_add(arena, list, NULL, object);
    }
    return list;
}
