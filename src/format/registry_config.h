/* `registries.json`: the registries that a user has added, in the order in which they are asked. */
#pragma once

#include "format/reader.h"

#define BUILTIN_REGISTRY "builtin"
#define PUBLIC_REGISTRY "public"

enum { LOCATION_LIMIT = 16, STALE_LIMIT_DAYS = 36500 };

typedef struct {
    const char *name;
    const char *location;    /* an http(s) or s3 URL, or the absolute path of a folder or `.tar` */
    const char *fingerprint; /* of the root that trust starts from */
    TextList fallbacks;      /* further locations */
    const char *ca_file;
    const char *token_variable;
    int64_t max_stale_days;    /* how long ago its metadata may have expired */
    bool is_system;            /* added for every user; known from the file that it stands in */
    TextList urls_with_logins; /* those of its locations that have one, as they were written */
    TextList urls_with_ats;    /* the same, for those with an `@` in the path */
} RegistryConfig;

/* The built-in registry lies beside qpkg, and so is the only one that needs no fingerprint. */
static inline bool registry_config_is_builtin(const RegistryConfig *config)
{
    return !config->fingerprint;
}

/* The location, and then each fallback. NULL after the last. */
const char *registry_config_location(const RegistryConfig *config, size_t position);
/* What to ask for one of those locations. It may hold a password. */
const char *registry_config_url(Arena *arena, const RegistryConfig *config, const char *location);
/* `name`, `url`, `fallbacks` and `fingerprint`, which a lock has too. */
RegistryConfig registry_config_read_address(Reader *reader, const Json *object);
Json *registry_config_json(Arena *arena, const RegistryConfig *config);

typedef LIST(RegistryConfig) RegistryConfigs;

RegistryConfig *registry_configs_find(RegistryConfigs configs, const char *name);

bool registry_configs_parse(Arena *arena, Bytes bytes, RegistryConfigs *configs, Error *err);
Bytes registry_configs_print(Arena *arena, RegistryConfigs configs);
