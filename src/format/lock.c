#include "format/lock.h"

#include "format/profile.h"
#include "format/resolved.h"

#include <string.h>

static void registry_read(Reader *reader, const Json *object, Lock *lock)
{
    const char *name = read_text(reader, object, "name", REQUIRED);
    if (text_equal(name, BUILTIN_REGISTRY)) {
        lock->builtin_version = read_text(reader, object, "qpkg", REQUIRED);
        return;
    }
    RegistryConfig config = registry_config_read_address(reader, object);
    if (registry_configs_find(lock->registries, config.name) ||
        text_equal(config.name, BUILTIN_REGISTRY))
        reader_fail(reader, object, "repeats the name `%s`", config.name);
    LIST_PUSH(reader->arena, &lock->registries, config);
}

static void constraint_check(Reader *reader, const Json *object, Builds builds, const Spec *spec)
{
    const Build *build = builds_find(builds, spec->name);
    if (reader->ok && !(build && range_contains(&spec->range, &build->version)))
        reader_fail(reader, object, "has no build for `%s`", spec_text(reader->arena, spec));
}

static void builds_check(Reader *reader, const Json *object, const Lock *lock, Builds builds)
{
    FOR_EACH (BuildRef, each, builds) {
        const Build *build = *each;
        bool is_builtin = lock->builtin_version && text_equal(build->registry, BUILTIN_REGISTRY);
        if (!is_builtin && !registry_configs_find(lock->registries, build->registry))
            reader_fail(reader, object, "takes `%s` from a registry that is not among `registries`",
                        build->name);
        if (build->registry_fingerprint || build->registry_url)
            reader_fail(reader, object, "describes the registry of `%s` outside `registries`",
                        build->name);
        if (builds_find(builds, build->name) != build)
            reader_fail(reader, object, "has two builds of `%s`", build->name);
        FOR_EACH (const Spec, spec, build->depends)
            constraint_check(reader, object, builds, spec);
    }
}

static LockProfile profile_read(Reader *reader, const Json *object, const Lock *lock)
{
    LockProfile profile = {.name = read_text(reader, object, "name", REQUIRED)};
    const Json *host = read_member(reader, object, "host", JSON_OBJECT, REQUIRED);
    if (reader->ok && !profile_parse(reader->arena, json_print_line(reader->arena, host),
                                     &profile.host, reader->err))
        reader_adopt_failure(reader, host);
    profile.builds = resolved_read_builds(reader, object);
    if (reader->ok)
        builds_check(reader, object, lock, profile.builds);
    FOR_EACH (const Wish, wish, lock->requests)
        constraint_check(reader, object, profile.builds, &wish->spec);
    return profile;
}

bool lock_parse(Arena *arena, Bytes bytes, Lock *lock, Error *err)
{
    if (strstr(text_slice(arena, bytes.data, bytes.size), "\n<<<<<<<")) {
        error_set(err, ERROR_OTHER, "it holds the marks of a merge conflict");
        return fail_with_hint(err, "take either side, and run `qpkg lock` again");
    }
    Reader reader = reader_open_saved(arena, bytes, err);
    *lock = (Lock){.requests = resolved_read_wishes(&reader, reader.root, "requests")};
    const Json *list = read_short_list(&reader, reader.root, "registries", JSON_ARRAY, REQUIRED);
    FOR_EACH_OBJECT (item, &reader, list)
        registry_read(&reader, item, lock);
    list = read_short_list(&reader, reader.root, "profiles", JSON_ARRAY, REQUIRED);
    FOR_EACH_OBJECT (item, &reader, list)
        LIST_PUSH(arena, &lock->profiles, profile_read(&reader, item, lock));
    return reader.ok;
}

static Json *registries_json(Arena *arena, const Lock *lock)
{
    Json *list = json_new(arena, JSON_ARRAY);
    FOR_EACH (const RegistryConfig, config, lock->registries)
        json_add(arena, list, NULL, registry_config_json(arena, config));
    if (lock->builtin_version) {
        Json *builtin = registry_config_json(arena, &(RegistryConfig){.name = BUILTIN_REGISTRY});
        json_set(arena, builtin, "qpkg", json_text(arena, lock->builtin_version));
        json_add(arena, list, NULL, builtin);
    }
    return list;
}

Bytes lock_print(Arena *arena, const Lock *lock)
{
    Json *root = document_new(arena), *profiles = json_new(arena, JSON_ARRAY);
    FOR_EACH (const LockProfile, profile, lock->profiles) {
        Json *object = json_new(arena, JSON_OBJECT);
        json_set(arena, object, "name", json_text(arena, profile->name));
        json_set(arena, object, "host", profile_json(arena, &profile->host));
        json_set(arena, object, "builds", resolved_builds_json(arena, profile->builds));
        json_add(arena, profiles, NULL, object);
    }
    json_set(arena, root, "requests", resolved_wishes_json(arena, lock->requests));
    json_set(arena, root, "registries", registries_json(arena, lock));
    json_set(arena, root, "profiles", profiles);
    return json_print_compact(arena, root);
}
