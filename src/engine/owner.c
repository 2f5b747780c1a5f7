#include "engine/owner.h"

static bool cached_index_may_list(const RegistryEnv *env, const NameHistoryEntry *entry,
                                  const Build *build)
{
    RegistryConfig config = {build->registry, .fingerprint = entry->fingerprint};
    Listing listing = registry_cached_listing(registry_new(env, config), build);
    return listing.entry || listing.is_unread;
}

/* Whoever has the name now may have copied the entry, so an earlier holder of it goes first. */
bool owner_fingerprint(Context *context, const Build *build, const char **fingerprint, Error *err)
{
    *fingerprint = build->registry_fingerprint;
    if (*fingerprint || text_equal(build->registry, BUILTIN_REGISTRY))
        return true;
    RegistryEnv env = context_registry_env(context);
    const Registry *same_name = registry_list_find(context->registries, build->registry);
    NameHistory history;
    if (!registry_list_name_history(
            &env, build->registry, same_name ? same_name->config.fingerprint : NULL, &history, err))
        return false;
    FOR_EACH (const NameHistoryEntry, entry, history)
        if (!*fingerprint && (entry->is_removed || cached_index_may_list(&env, entry, build)))
            *fingerprint = entry->fingerprint;
    return true;
}

Registry *owner_with_fingerprint(const Context *context, const char *fingerprint, const char *name)
{
    const char *preferred[] = {context->only_registry, name};
    for (size_t i = 0; i < COUNT_OF(preferred); i++) {
        Registry *registry = registry_list_find(context->registries, preferred[i]);
        if (registry && text_equal(registry->config.fingerprint, fingerprint))
            return registry;
    }
    FOR_EACH (RegistryRef, registry, context->registries)
        if (text_equal((*registry)->config.fingerprint, fingerprint))
            return *registry;
    return NULL;
}

/* `*owner` is set only when the registry lists the build. */
static bool owner_try(Registry *registry, const Build *build, Registry **owner, Error *err)
{
    Listing listing;
    if (!registry_listing(registry, build, &listing, err))
        return false;
    if (listing.entry)
        *owner = registry;
    return true;
}

/* The registry of the recorded name is asked first, and is not skipped when it cannot be read. */
static bool owner_find_by_digest(Context *context, const Build *build, Registry **owner, Error *err)
{
    Registry *same_name = registry_list_find(context->registries, build->registry);
    if (same_name && !owner_try(same_name, build, owner, err))
        return false;
    FOR_EACH (RegistryRef, registry, context->registries)
        if (!*owner && *registry != same_name &&
            !registry_config_is_builtin(&(*registry)->config) &&
            !owner_try(*registry, build, owner, err))
            return false;
    return true;
}

static void absence_explain(const Context *context, const Build *build, const char *fingerprint,
                            Error *err)
{
    Arena *arena = context->arena;
    const Registry *same_name = registry_list_find(context->registries, build->registry);
    if (!same_name)
        error_set(err, ERROR_OTHER, "you do not have that registry");
    else if (fingerprint)
        error_set(err, ERROR_UNTRUSTED,
                  "your registry `%s` is another one, with the fingerprint %s", build->registry,
                  same_name->config.fingerprint);
    else
        error_set(err, ERROR_UNTRUSTED,
                  "your registry `%s` does not list %s, so it is another one or lags behind",
                  build->registry, build_title(arena, build));
    error_hint(err,
               "add it with `qpkg registry add %s %s --fingerprint %s`, or move the package with "
               "`qpkg upgrade %s --registry NAME`; if a lock names it, `qpkg lock --upgrade` and "
               "`qpkg sync` pick again",
               same_name ? "NAME" : build->registry,
               build->registry_url ? os_quote_word(arena, build->registry_url) : "URL",
               fingerprint ? fingerprint : "HEX", build->name);
    error_wrap(err, "`%s` was installed from registry `%s`", build->name, build->registry);
}

bool owner_find(Context *context, const Build *build, Registry **owner, Error *err)
{
    const char *fingerprint;
    *owner = NULL;
    if (!context_need_registries(context, err) ||
        !owner_fingerprint(context, build, &fingerprint, err))
        return false;
    Registry *by_fingerprint =
        fingerprint ? owner_with_fingerprint(context, fingerprint, build->registry) : NULL;
    bool ok = true;
    if (build->registry_fingerprint)
        *owner = by_fingerprint;
    else if (text_equal(build->registry, BUILTIN_REGISTRY))
        *owner = registry_list_find(context->registries, BUILTIN_REGISTRY);
    else if (by_fingerprint)
        ok = owner_try(by_fingerprint, build, owner, err);
    else if (!fingerprint)
        ok = owner_find_by_digest(context, build, owner, err);
    if (ok && !*owner)
        absence_explain(context, build, by_fingerprint ? NULL : fingerprint, err);
    return *owner != NULL;
}

bool owner_may_supply(Context *context, const Build *build)
{
    const char *fingerprint;
    Listing listing;
    Error ignored;
    if (!build->registry || !context_need_registries(context, &ignored) ||
        !owner_fingerprint(context, build, &fingerprint, &ignored))
        return false;
    Registry *owner = fingerprint ? owner_with_fingerprint(context, fingerprint, build->registry)
                                  : registry_list_find(context->registries, build->registry);
    if (owner && registry_config_is_builtin(&owner->config))
        return registry_listing(owner, build, &listing, &ignored) && listing.entry;
    return owner && !registry_cached_listing(owner, build).is_retired;
}

bool owner_is_named(Context *context, const Build *build)
{
    Registry *owner;
    Error ignored;
    return build->registry && owner_find(context, build, &owner, &ignored) &&
           text_equal(owner->config.name, context->only_registry);
}
