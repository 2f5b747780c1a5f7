/* How a lock names its registries, so that it reads the same whichever mirror was asked. */
#include "ops/lock_write/lock_internal.h"

#include "base/path.h"
#include "engine/owner.h"
#include "wrap/url.h"

#include <string.h>

/* A path inside the lock's folder travels with it. */
static const char *location_written(Arena *arena, const Lockfile *old, const char *location)
{
    const char *folder =
        text_format(arena, "%s/", path_parent(arena, os_absolute_path(arena, old->path)));
    return text_starts_with(location, folder)
               ? text_format(arena, "./%s", location + strlen(folder))
               : location;
}

static RegistryConfig entry_for(Context *context, const Lockfile *old, const Registry *registry)
{
    Arena *arena = context->arena;
    const RegistryConfig *local = &registry->config;
    const RegistryConfig *previous = NULL;
    FOR_EACH (const RegistryConfig, listed, old->lock.registries)
        previous = text_equal(listed->fingerprint, local->fingerprint) ? listed : previous;
    /* A teammate's own mirror does not replace the URL that serves everyone. */
    if (previous && !text_equal(context->only_registry, local->name))
        return *previous;
    RegistryConfig entry = {
        previous ? previous->name : local->name, location_written(arena, old, local->location),
        .fingerprint = local->fingerprint, .urls_with_ats = local->urls_with_ats};
    if (!previous && registry_configs_find(old->lock.registries, entry.name))
        entry.name = text_format(arena, "%s-%.8s", entry.name, entry.fingerprint);
    FOR_EACH (Text, fallback, local->fallbacks)
        LIST_PUSH(arena, &entry.fallbacks, location_written(arena, old, *fallback));
    return entry;
}

static const char *entry_add(Context *context, const Lockfile *old, Lock *lock, const Build *build)
{
    const Registry *registry =
        owner_with_fingerprint(context, build->registry_fingerprint, build->registry);
    if (registry_config_is_builtin(&registry->config)) {
        lock->builtin_version = QPKG_VERSION;
        return BUILTIN_REGISTRY;
    }
    FOR_EACH (const RegistryConfig, listed, lock->registries)
        if (text_equal(listed->fingerprint, registry->config.fingerprint))
            return listed->name;
    RegistryConfig entry = entry_for(context, old, registry);
    LIST_PUSH(context->arena, &lock->registries, entry);
    return entry.name;
}

/* A lock has each registry's fingerprint and URL once, and its builds have the name alone. */
static const Build *build_as_locked(Arena *arena, const Build *build, const char *registry)
{
    Build *copy = ARENA_NEW(arena, Build);
    *copy = *build;
    copy->registry = registry;
    copy->registry_fingerprint = copy->registry_url = NULL;
    return copy;
}

/* Where the end of a login is not certain, a location is masked, and leads nowhere. */
static bool locations_check(const RegistryConfig *config, Error *err)
{
    for (size_t i = 0; registry_config_location(config, i); i++) {
        if (!url_is_masked(registry_config_location(config, i)))
            continue;
        error_set(err, ERROR_OTHER,
                  "qpkg cannot tell the login from the rest in a URL of registry `%s`",
                  config->name);
        return fail_with_hint(err, "put the login in ~/.netrc, and add the registry again without "
                                   "it; an `@` in the URL's path is written `%%40`");
    }
    return true;
}

bool registries_lock(const LockUpdate *update, Error *err)
{
    Context *context = update->context;
    const Lockfile *old = &update->old;
    Lock *lock = update->lock;
    FOR_EACH (LockProfile, profile, lock->profiles)
        FOR_EACH (BuildRef, build, profile->builds)
            *build = build_as_locked(context->arena, *build, entry_add(context, old, lock, *build));
    LIST_SORT_BY(&lock->registries, RegistryConfig, name);
    FOR_EACH (const RegistryConfig, config, lock->registries)
        if (!locations_check(config, err))
            return false;
    return true;
}
