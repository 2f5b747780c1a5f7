#include "engine/lockfile.h"

#include "base/path.h"
#include "engine/registry_setup.h"
#include "solve/backend.h"

#include <string.h>

bool locked_read(Arena *arena, const char *path, Locked *locked, Error *err)
{
    Bytes bytes;
    *locked = (Locked){.path = path};
    if (!os_read_file(arena, path, LOCK_SIZE_LIMIT, &bytes, err))
        return fail_with_hint(err,
                              "`qpkg lock SPEC...` writes a lock, and `--lock FILE` names another");
    if (lock_parse(arena, bytes, &locked->lock, err))
        return true;
    error_hint(err, "if it is a lock, mend it, or delete it and run `qpkg lock SPEC...`; "
                    "`--lock FILE` names another file");
    return fail_while(err, "could not read the lock `%s`", path);
}

/* ---- Registries ---- */

static bool has_fingerprint(Registry *registry, const char *fingerprint)
{
    Error ignored;
    if (registry->source.fingerprint)
        return text_equal(registry->source.fingerprint, fingerprint);
    return registry_refresh(registry, &ignored) &&
           text_equal(trust_fingerprint(registry->arena, &registry->trust), fingerprint);
}

static Registry *local_find(const Context *context, const char *fingerprint)
{
    Registry *named = context->only_registry
                          ? registries_find(context->registries, context->only_registry)
                          : NULL;
    if (named && has_fingerprint(named, fingerprint))
        return named;
    FOR_EACH (RegistryRef, registry, context->registries)
        if (has_fingerprint(*registry, fingerprint))
            return *registry;
    return NULL;
}

/* A path that starts with `./` is seen from the lock. */
static bool location_place(Arena *arena, const Locked *locked, const char **location, Error *err)
{
    const char *text =
        text_starts_with(*location, "./")
            ? path_join(arena, path_parent(arena, os_absolute_path(arena, locked->path)), *location)
            : *location;
    if (location_parse(arena, text, location, err))
        return true;
    err->kind = ERROR_OTHER;
    return fail_while(err, "could not read the lock `%s`", locked->path);
}

static void guest_announce(const Context *context, const char *name, const Source *source)
{
    TextList locations = {0};
    for (size_t i = 0; source_location(source, i); i++)
        LIST_PUSH(context->arena, &locations, source_location(source, i));
    event_emit(&context->events, EVENT_WARNING,
               "the lock brings registry `%s`, which you have not added: %s, fingerprint %s", name,
               text_join(context->arena, locations, " or "), source->fingerprint);
}

static bool guest_add(Context *context, const Locked *locked, const Source *listed,
                      Registry **guest, Error *err)
{
    Arena *arena = context->arena;
    Source source = {listed->name, listed->location, .fingerprint = listed->fingerprint,
                     .urls_with_ats = listed->urls_with_ats};
    if (registries_find(context->registries, source.name))
        source.name = text_format(arena, "%s-%.8s", source.name, source.fingerprint);
    bool ok = location_place(arena, locked, &source.location, err);
    FOR_EACH (Text, fallback, listed->fallbacks) {
        LIST_PUSH(arena, &source.fallbacks, *fallback);
        ok = ok && location_place(arena, locked,
                                  &source.fallbacks.items[source.fallbacks.count - 1], err);
    }
    if (!ok)
        return false;
    guest_announce(context, listed->name, &source);
    Surroundings around = context_surroundings(context);
    *guest = registry_new(&around, source);
    (*guest)->is_guest = true;
    /* After the user's own, and before the built-in one. */
    Registries *all = &context->registries;
    LIST_PUSH(arena, all, *guest);
    if (all->count > 1 && !all->items[all->count - 2]->source.fingerprint) {
        all->items[all->count - 1] = all->items[all->count - 2];
        all->items[all->count - 2] = *guest;
    }
    return true;
}

bool locked_adopt(Context *context, Locked *locked, Error *err)
{
    Sources listed = locked->lock.registries;
    Registries unused;
    if (!context_need_registries(context, err))
        return false;
    FOR_EACH (const Source, source, listed) {
        Registry *local = local_find(context, source->fingerprint);
        if (!local && !guest_add(context, locked, source, &local, err))
            return false;
        LIST_PUSH(context->arena, &locked->locals, local);
    }
    FOR_EACH (LockProfile, profile, locked->lock.profiles) {
        FOR_EACH (BuildRef, build, profile->builds) {
            const Source *source = sources_find(listed, (*build)->registry);
            if (source)
                *build = registry_own_build(locked->locals.items[source - listed.items], *build);
        }
    }
    return context_registries_asked(context, &unused, err);
}

/* ---- Profiles ---- */

Problem locked_problem(Arena *arena, const Lock *lock, const LockProfile *profile, const Host *host)
{
    Problem problem = {.host = host, .wishes = lock->requests};
    FOR_EACH (BuildRef, each, profile->builds)
        problem_offer(arena, &problem, (*each)->name)->kept = *each;
    return problem;
}

Misfit locked_misfit(Arena *arena, const Lock *lock, const LockProfile *profile, const Host *host,
                     const Build **build)
{
    Problem problem = locked_problem(arena, lock, profile, host);
    FOR_EACH (BuildRef, each, profile->builds) {
        Misfit misfit = backend_fit_check(arena, &problem, *build = *each);
        if (misfit.fact)
            return misfit;
    }
    return (Misfit){0};
}

const LockProfile *locked_profile_for(Arena *arena, const Lock *lock, const Host *host)
{
    const Build *unused;
    FOR_EACH (const LockProfile, profile, lock->profiles)
        if (!locked_misfit(arena, lock, profile, host, &unused).fact)
            return profile;
    return NULL;
}

bool locked_need_profile(Arena *arena, const Locked *locked, const Host *host,
                         const LockProfile **profile, Error *err)
{
    *profile = locked_profile_for(arena, &locked->lock, host);
    if (*profile)
        return true;
    error_set(err, ERROR_NO_BUILD, "no profile of `%s` fits %s", locked->path,
              host_triple(arena, host));
    FOR_EACH (const LockProfile, each, locked->lock.profiles) {
        const Build *build = NULL;
        Misfit misfit = locked_misfit(arena, &locked->lock, each, host, &build);
        error_detail(err, "%s: %s %s", each->name, build_title(arena, build), misfit.reason);
    }
    return fail_with_hint(err, "install the torch that a profile needs; or add this machine with "
                               "`qpkg lock`, or another with `qpkg lock --host FILE`");
}
