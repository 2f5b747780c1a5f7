#include "format/registry_config.h"

#include "format/entry.h"
#include "wrap/url.h"

const char *registry_config_location(const RegistryConfig *config, size_t position)
{
    return position == 0                         ? config->location
           : position <= config->fallbacks.count ? config->fallbacks.items[position - 1]
                                                 : NULL;
}

static const char *location_as_stored(Arena *arena, const RegistryConfig *config,
                                      const char *location)
{
    FOR_EACH (Text, url, config->urls_with_ats)
        if (text_equal(url_escape_path_ats(arena, *url), location))
            return *url;
    return location;
}

/* An `@` in a path is escaped in memory, so that nothing takes it for the end of a login. */
static void location_escape(Arena *arena, RegistryConfig *config, Text *location)
{
    const char *escaped = url_escape_path_ats(arena, *location);
    if (!text_equal(escaped, *location))
        LIST_PUSH(arena, &config->urls_with_ats, *location);
    *location = escaped;
}

const char *registry_config_url(Arena *arena, const RegistryConfig *config, const char *location)
{
    FOR_EACH (Text, url, config->urls_with_logins)
        if (text_equal(url_shown(arena, *url), location))
            return *url;
    return location_as_stored(arena, config, location);
}

/* Somebody may have edited the file. A login is set aside, so that no message or lock gets it. */
static void location_clean(Reader *reader, const Json *object, RegistryConfig *config,
                           Text *location)
{
    if (url_has_login(*location)) {
        LIST_PUSH(reader->arena, &config->urls_with_logins, *location);
        *location = url_shown(reader->arena, *location);
    }
    if (reader->ok && !url_to_path(reader->arena, location, reader->err))
        reader_adopt_failure(reader, object);
}

static RegistryConfig config_with_logins(Arena *arena, const RegistryConfig *config)
{
    RegistryConfig whole = *config;
    whole.location = registry_config_url(arena, config, config->location);
    whole.fallbacks = (TextList){0};
    FOR_EACH (Text, fallback, config->fallbacks)
        LIST_PUSH(arena, &whole.fallbacks, registry_config_url(arena, config, *fallback));
    return whole;
}

RegistryConfig registry_config_read_address(Reader *reader, const Json *object)
{
    RegistryConfig config = {.name = read_name(reader, object, "name")};
    config.location = read_text(reader, object, "url", REQUIRED);
    config.fallbacks = read_texts(reader, object, "fallbacks", OPTIONAL);
    config.fingerprint = read_digest(reader, object, "fingerprint");
    location_escape(reader->arena, &config, &config.location);
    FOR_EACH (Text, fallback, config.fallbacks)
        location_escape(reader->arena, &config, fallback);
    if (config.fallbacks.count >= LOCATION_LIMIT)
        reader_fail(reader, object, "has more than the limit of %d URLs", LOCATION_LIMIT);
    return config;
}

Json *registry_config_json(Arena *arena, const RegistryConfig *config)
{
    Json *object = json_new(arena, JSON_OBJECT);
    TextList fallbacks = {0};
    FOR_EACH (Text, fallback, config->fallbacks)
        LIST_PUSH(arena, &fallbacks, location_as_stored(arena, config, *fallback));
    json_set(arena, object, "name", json_text(arena, config->name));
    json_set(arena, object, "url",
             json_text(arena, location_as_stored(arena, config, config->location)));
    if (fallbacks.count)
        json_set(arena, object, "fallbacks", json_texts(arena, fallbacks));
    json_set(arena, object, "fingerprint", json_text(arena, config->fingerprint));
    json_set(arena, object, "ca", json_text(arena, config->ca_file));
    json_set(arena, object, "token_env", json_text(arena, config->token_variable));
    if (config->max_stale_days)
        json_set(arena, object, "max_stale", json_number(arena, config->max_stale_days));
    return object;
}

RegistryConfig *registry_configs_find(RegistryConfigs configs, const char *name)
{
    return LIST_FIND(configs, RegistryConfig, name, name);
}

bool registry_configs_parse(Arena *arena, Bytes bytes, RegistryConfigs *configs, Error *err)
{
    Reader reader = reader_open_saved(arena, bytes, err);
    *configs = (RegistryConfigs){0};
    const Json *list = read_member(&reader, reader.root, "registries", JSON_ARRAY, REQUIRED);
    FOR_EACH_OBJECT (object, &reader, list) {
        RegistryConfig config = registry_config_read_address(&reader, object);
        location_clean(&reader, object, &config, &config.location);
        FOR_EACH (Text, fallback, config.fallbacks)
            location_clean(&reader, object, &config, fallback);
        config.ca_file = read_text(&reader, object, "ca", OPTIONAL);
        config.token_variable = read_text(&reader, object, "token_env", OPTIONAL);
        config.max_stale_days = read_number(&reader, object, "max_stale", OPTIONAL);
        if (config.max_stale_days > STALE_LIMIT_DAYS)
            reader_fail(&reader, object, "has a `max_stale` past the limit of %d days",
                        STALE_LIMIT_DAYS);
        LIST_PUSH(arena, configs, config);
    }
    return reader.ok;
}

Bytes registry_configs_print(Arena *arena, RegistryConfigs configs)
{
    Json *root = document_new(arena), *list = json_new(arena, JSON_ARRAY);
    FOR_EACH (const RegistryConfig, config, configs) {
        RegistryConfig whole = config_with_logins(arena, config);
        json_add(arena, list, NULL, registry_config_json(arena, &whole));
    }
    json_set(arena, root, "registries", list);
    return json_print(arena, root);
}
