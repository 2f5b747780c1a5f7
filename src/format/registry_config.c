#include "format/registry_config.h"

#include "base/url.h"
#include "format/entry.h"

const char *registry_config_location(const RegistryConfig *source, size_t place)
{
    return place == 0                         ? source->location
           : place <= source->fallbacks.count ? source->fallbacks.items[place - 1]
                                              : NULL;
}

static const char *location_as_stored(Arena *arena, const RegistryConfig *source,
                                      const char *location)
{
    FOR_EACH (Text, url, source->urls_with_ats)
        if (text_equal(url_escape_path_ats(arena, *url), location))
            return *url;
    return location;
}

/* An `@` in a path is escaped in memory, so that nothing takes it for the end of a login. */
static void location_escape(Arena *arena, RegistryConfig *source, Text *location)
{
    const char *escaped = url_escape_path_ats(arena, *location);
    if (!text_equal(escaped, *location))
        LIST_PUSH(arena, &source->urls_with_ats, *location);
    *location = escaped;
}

const char *registry_config_url(Arena *arena, const RegistryConfig *source, const char *location)
{
    FOR_EACH (Text, url, source->urls_with_logins)
        if (text_equal(url_shown(arena, *url), location))
            return *url;
    return location_as_stored(arena, source, location);
}

/* Somebody may have edited the file. A login is set aside, so that no message or lock gets it. */
static void location_clean(Reader *reader, const Json *object, RegistryConfig *source,
                           Text *location)
{
    if (url_has_login(*location)) {
        LIST_PUSH(reader->arena, &source->urls_with_logins, *location);
        *location = url_shown(reader->arena, *location);
    }
    if (reader->ok && !url_to_path(reader->arena, location, reader->err))
        reader_adopt_failure(reader, object);
}

static RegistryConfig source_with_logins(Arena *arena, const RegistryConfig *source)
{
    RegistryConfig whole = *source;
    whole.location = registry_config_url(arena, source, source->location);
    whole.fallbacks = (TextList){0};
    FOR_EACH (Text, fallback, source->fallbacks)
        LIST_PUSH(arena, &whole.fallbacks, registry_config_url(arena, source, *fallback));
    return whole;
}

RegistryConfig registry_config_read_address(Reader *reader, const Json *object)
{
    RegistryConfig source = {.name = read_name(reader, object, "name")};
    source.location = read_text(reader, object, "url", REQUIRED);
    source.fallbacks = read_texts(reader, object, "fallbacks", OPTIONAL);
    source.fingerprint = read_digest(reader, object, "fingerprint");
    location_escape(reader->arena, &source, &source.location);
    FOR_EACH (Text, fallback, source.fallbacks)
        location_escape(reader->arena, &source, fallback);
    if (source.fallbacks.count >= LOCATION_LIMIT)
        reader_fail(reader, object, "has more than the limit of %d URLs", LOCATION_LIMIT);
    return source;
}

Json *registry_config_json(Arena *arena, const RegistryConfig *source)
{
    Json *object = json_new(arena, JSON_OBJECT);
    TextList fallbacks = {0};
    FOR_EACH (Text, fallback, source->fallbacks)
        LIST_PUSH(arena, &fallbacks, location_as_stored(arena, source, *fallback));
    json_set(arena, object, "name", json_text(arena, source->name));
    json_set(arena, object, "url",
             json_text(arena, location_as_stored(arena, source, source->location)));
    if (fallbacks.count)
        json_set(arena, object, "fallbacks", json_texts(arena, fallbacks));
    json_set(arena, object, "fingerprint", json_text(arena, source->fingerprint));
    json_set(arena, object, "ca", json_text(arena, source->ca_file));
    json_set(arena, object, "token_env", json_text(arena, source->token_variable));
    if (source->max_stale_days)
        json_set(arena, object, "max_stale", json_number(arena, source->max_stale_days));
    return object;
}

RegistryConfig *registry_configs_find(RegistryConfigs sources, const char *name)
{
    FOR_EACH (RegistryConfig, source, sources)
        if (text_equal(source->name, name))
            return source;
    return NULL;
}

bool registry_configs_parse(Arena *arena, Bytes bytes, RegistryConfigs *sources, Error *err)
{
    Reader reader = reader_open_saved(arena, bytes, err);
    *sources = (RegistryConfigs){0};
    const Json *list = read_member(&reader, reader.root, "registries", JSON_ARRAY, REQUIRED);
    FOR_EACH (const JsonMember, item, list->members) {
        const Json *object = reader_expect(&reader, item->value, JSON_OBJECT);
        RegistryConfig source = registry_config_read_address(&reader, object);
        location_clean(&reader, object, &source, &source.location);
        FOR_EACH (Text, fallback, source.fallbacks)
            location_clean(&reader, object, &source, fallback);
        source.ca_file = read_text(&reader, object, "ca", OPTIONAL);
        source.token_variable = read_text(&reader, object, "token_env", OPTIONAL);
        source.max_stale_days = read_number(&reader, object, "max_stale", OPTIONAL);
        if (source.max_stale_days > STALE_LIMIT_DAYS)
            reader_fail(&reader, object, "has a `max_stale` past the limit of %d days",
                        STALE_LIMIT_DAYS);
        LIST_PUSH(arena, sources, source);
    }
    return reader.ok;
}

Bytes registry_configs_print(Arena *arena, RegistryConfigs sources)
{
    Json *root = document_new(arena), *list = json_new(arena, JSON_ARRAY);
    FOR_EACH (const RegistryConfig, source, sources) {
        RegistryConfig whole = source_with_logins(arena, source);
        json_add(arena, list, NULL, registry_config_json(arena, &whole));
    }
    json_set(arena, root, "registries", list);
    return json_print(arena, root);
}
