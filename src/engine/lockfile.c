#include "engine/lockfile.h"

#include "base/path.h"
#include "engine/registry_setup.h"
#include "registry/registry_refresh.h"
#include "solve/backend.h"

bool lockfile_read(Arena *arena, const char *path, Lockfile *lockfile, Error *err)
{
    Bytes bytes;
    *lockfile = (Lockfile){.path = path};
    if (!os_read_file(arena, path, LOCK_SIZE_LIMIT, &bytes, err))
        return fail_with_hint(err,
                              "`qpkg lock SPEC...` writes a lock, and `--lock FILE` names another");
    if (lock_parse(arena, bytes, &lockfile->lock, err))
        return true;
    error_hint(err, "if it is a lock, mend it, or delete it and run `qpkg lock SPEC...`; "
                    "`--lock FILE` names another file");
    return fail_while(err, "could not read the lock `%s`", path);
}

/* ---- Registries ---- */

static bool has_fingerprint(Registry *registry, const char *fingerprint)
{
    Error ignored;
    if (!registry_config_is_builtin(&registry->config))
        return text_equal(registry->config.fingerprint, fingerprint);
    return registry_refresh(registry, &ignored) &&
           text_equal(trust_fingerprint(registry->arena, &registry->trust), fingerprint);
}

static Registry *local_find(const Context *context, const char *fingerprint)
{
    Registry *named = registry_list_find(context->registries, context->only_registry);
    if (named && has_fingerprint(named, fingerprint))
        return named;
    FOR_EACH (RegistryRef, registry, context->registries)
        if (has_fingerprint(*registry, fingerprint))
            return *registry;
    return NULL;
}

/* A path that starts with `./` is seen from the lock. */
static bool location_place(Arena *arena, const Lockfile *lockfile, const char **location,
                           Error *err)
{
    const char *text =
        text_starts_with(*location, "./")
            ? path_join(arena, path_parent(arena, os_absolute_path(arena, lockfile->path)),
                        *location)
            : *location;
    if (registry_setup_location(arena, text, location, err))
        return true;
    err->kind = ERROR_OTHER;
    return fail_while(err, "could not read the lock `%s`", lockfile->path);
}

static bool lock_registry_add(Context *context, const Lockfile *lockfile,
                              const RegistryConfig *listed, Registry **added, Error *err)
{
    Arena *arena = context->arena;
    TextList locations = TEXT_LIST(listed->location);
    text_list_add_all(arena, &locations, listed->fallbacks);
    FOR_EACH (Text, location, locations)
        if (!location_place(arena, lockfile, location, err))
            return false;
    event_emit(&context->events, EVENT_WARNING,
               "the lock brings registry `%s`, which you have not added: %s, fingerprint %s",
               listed->name, text_join(arena, locations, " or "), listed->fingerprint);
    RegistryConfig config = {context_free_name(context, listed->name, listed->fingerprint),
                             locations.items[0], listed->fingerprint, text_list_from(locations, 1),
                             .urls_with_ats = listed->urls_with_ats};
    RegistryEnv env = context_registry_env(context);
    *added = registry_new(&env, config);
    (*added)->is_from_lock = true;
    /* After the user's own, and before those that come with qpkg. */
    Registries *all = &context->registries;
    LIST_PUSH(arena, all, *added);
    for (size_t at = all->count - 1; at > 0; at--) {
        Registry *before = all->items[at - 1];
        if (!before->is_public && !registry_config_is_builtin(&before->config))
            break;
        all->items[at] = before;
        all->items[at - 1] = *added;
    }
    return true;
}

bool lockfile_bind_registries(Context *context, Lockfile *lockfile, Error *err)
{
    RegistryConfigs listed = lockfile->lock.registries;
    Registries ignored;
    if (!context_need_registries(context, err))
        return false;
    FOR_EACH (const RegistryConfig, config, listed) {
        Registry *local = local_find(context, config->fingerprint);
        if (!local && !lock_registry_add(context, lockfile, config, &local, err))
            return false;
        LIST_PUSH(context->arena, &lockfile->registries, local);
    }
    FOR_EACH (LockProfile, profile, lockfile->lock.profiles) {
        FOR_EACH (BuildRef, build, profile->builds) {
            const RegistryConfig *config = registry_configs_find(listed, (*build)->registry);
            if (config)
                *build =
                    registry_own_build(lockfile->registries.items[config - listed.items], *build);
        }
    }
    return context_registries_asked(context, &ignored, err);
}

/* ---- Profiles ---- */

void lockfile_find_libraries(Context *context, const Lock *lock)
{
    FOR_EACH (const LockProfile, profile, lock->profiles)
        context_find_libraries(context, profile->builds);
}

Mismatch lockfile_mismatch(Arena *arena, const Lock *lock, const LockProfile *profile,
                           const Host *host, const Build **build)
{
    SolverInput solver_input = solver_input_keeping(arena, host, lock->requests, profile->builds);
    FOR_EACH (BuildRef, each, profile->builds) {
        Mismatch mismatch = backend_fit_check(arena, &solver_input, *build = *each);
        if (mismatch.fact)
            return mismatch;
    }
    return (Mismatch){0};
}

const LockProfile *lockfile_profile_for(Arena *arena, const Lock *lock, const Host *host)
{
    const Build *ignored;
    FOR_EACH (const LockProfile, profile, lock->profiles)
        if (!lockfile_mismatch(arena, lock, profile, host, &ignored).fact)
            return profile;
    return NULL;
}

bool lockfile_need_profile(Arena *arena, const Lockfile *lockfile, const Host *host,
                           const LockProfile **profile, Error *err)
{
    *profile = lockfile_profile_for(arena, &lockfile->lock, host);
    if (*profile)
        return true;
    error_set(err, ERROR_NO_BUILD, "no profile of `%s` fits %s", lockfile->path,
              host_triple(arena, host));
    FOR_EACH (const LockProfile, each, lockfile->lock.profiles) {
        const Build *build = NULL;
        Mismatch mismatch = lockfile_mismatch(arena, &lockfile->lock, each, host, &build);
        error_detail(err, "%s: %s %s", each->name, build_title(arena, build), mismatch.reason);
        if (text_equal(mismatch.fact, "library") && mismatch.is_only_mismatch)
            error_hint(err,
                       "run `pip install %s`; or `qpkg lock`, to lock the version that you have",
                       requirement_text(build->needs, "library"));
    }
    return fail_with_hint(err, "install the torch that a profile needs; or add this machine with "
                               "`qpkg lock`, or another with `qpkg lock --host FILE`");
}
