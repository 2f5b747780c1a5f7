#include "engine/owner.h"

const Build *index_entry_of(const Index *index, const Build *build)
{
    FOR_EACH (BuildRef, listed, index->builds)
        if (text_equal((*listed)->hashes.digest, build->hashes.digest))
            return *listed;
    return NULL;
}

static bool is_remembered_to_list(const RegistryEnv *env, const NameHistoryEntry *holder,
                                  const Build *build)
{
    RegistryConfig config = {build->registry, .fingerprint = holder->fingerprint};
    Index index;
    return registry_cached_index(registry_new(env, config), build->name, &index) &&
           index_entry_of(&index, build);
}

/* Whoever has the name now may have copied the entry, so an earlier holder of it goes first. */
bool owner_fingerprint(Context *context, const Build *build, const char **fingerprint, Error *err)
{
    *fingerprint = build->registry_fingerprint;
    if (*fingerprint || text_equal(build->registry, BUILTIN_REGISTRY))
        return true;
    RegistryEnv env = context_registry_env(context);
    const Registry *namesake = registry_list_find(context->registries, build->registry);
    NameHistory history;
    if (!registry_list_name_history(&env, build->registry,
                                    namesake ? namesake->config.fingerprint : NULL, &history, err))
        return false;
    FOR_EACH (const NameHistoryEntry, holder, history)
        if (!*fingerprint && (holder->is_removed || is_remembered_to_list(&env, holder, build)))
            *fingerprint = holder->fingerprint;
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
static bool claim_check(Registry *registry, const Build *build, Registry **owner, Error *err)
{
    Index index;
    if (!registry_index(registry, build->name, &index, err))
        return false;
    if (index_entry_of(&index, build))
        *owner = registry;
    return true;
}

/* The registry of the recorded name is asked first, and is not skipped when it cannot be read. */
static bool owner_find_by_digest(Context *context, const Build *build, Registry **owner, Error *err)
{
    Registry *namesake = registry_list_find(context->registries, build->registry);
    if (namesake && !claim_check(namesake, build, owner, err))
        return false;
    FOR_EACH (RegistryRef, registry, context->registries)
        if (!*owner && *registry != namesake && (*registry)->config.fingerprint &&
            !claim_check(*registry, build, owner, err))
            return false;
    return true;
}

static void absence_explain(const Context *context, const Build *build, const char *fingerprint,
                            Error *err)
{
    Arena *arena = context->arena;
    const Registry *namesake = registry_list_find(context->registries, build->registry);
    if (!namesake)
        error_set(err, ERROR_OTHER, "you do not have that registry");
    else if (fingerprint)
        error_set(err, ERROR_UNTRUSTED,
                  "your registry `%s` is another one, with the fingerprint %s", build->registry,
                  namesake->config.fingerprint);
    else
        error_set(err, ERROR_UNTRUSTED,
                  "your registry `%s` does not list %s, so it is another one or lags behind",
                  build->registry, build_title(arena, build));
    error_hint(err,
               "add it with `qpkg registry add %s %s --fingerprint %s`, or move the package with "
               "`qpkg upgrade %s --registry NAME`; if a lock names it, `qpkg lock --upgrade` and "
               "`qpkg sync` pick again",
               namesake ? "NAME" : build->registry,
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
    Registry *holder =
        fingerprint ? owner_with_fingerprint(context, fingerprint, build->registry) : NULL;
    bool ok = true;
    if (build->registry_fingerprint)
        *owner = holder;
    else if (text_equal(build->registry, BUILTIN_REGISTRY))
        *owner = registry_list_find(context->registries, BUILTIN_REGISTRY);
    else if (holder)
        ok = claim_check(holder, build, owner, err);
    else if (!fingerprint)
        ok = owner_find_by_digest(context, build, owner, err);
    if (ok && !*owner)
        absence_explain(context, build, holder ? NULL : fingerprint, err);
    return *owner != NULL;
}

bool owner_is_named(Context *context, const Build *build)
{
    Registry *owner;
    Error ignored;
    return build->registry && owner_find(context, build, &owner, &ignored) &&
           text_equal(owner->config.name, context->only_registry);
}
