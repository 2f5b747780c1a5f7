/* Which machines a lock has profiles for, in what order, and the builds of each. */
#include "ops/lock_write/lock_internal.h"

#include "base/path.h"
#include "engine/owner.h"
#include "engine/resolver.h"
#include "format/profile.h"
#include "model/implied.h"
#include "model/library_pin.h"
#include "solve/explain.h"

#include <string.h>

/* ---- Picking ---- */

/* A build of another qpkg's built-in registry could not be had with this one. */
static bool may_stay(const LockUpdate *update, const Build *build)
{
    Context *context = update->context;
    Registry *registry;
    Listing listing;
    Error ignored;
    if (update->options->upgrades || !owner_find(context, build, &registry, &ignored) ||
        !text_equal(registry->config.fingerprint, build->registry_fingerprint) ||
        (context->only_registry && !text_equal(context->only_registry, registry->config.name)))
        return false;
    bool is_listed = registry_listing(registry, build, &listing, &ignored) && listing.entry;
    if (listing.is_retired) {
        event_emit(&context->events, EVENT_NOTE, "%s has been retired, so it is picked again",
                   build_title(context->arena, build));
        return false;
    }
    if (is_listed && listing.entry->yanked)
        event_emit(&context->events, EVENT_WARNING,
                   "%s stays, but has been yanked: %s; `qpkg lock --upgrade` picks again",
                   build_title(context->arena, build), listing.entry->yanked);
    return is_listed || !registry_config_is_builtin(&registry->config);
}

static void choices_explain(const Resolver *resolver, const char *profile)
{
    Context *context = resolver->context;
    FOR_EACH (const Decision, decision, resolver->solution.decisions) {
        if (decision->chosen == builds_find(resolver->current.builds, decision->name))
            continue;
        TextList notes = explain_choice(context->arena, &resolver->input, decision);
        FOR_EACH (Text, note, notes)
            event_emit(&context->events, EVENT_NOTE, "%s: %s", profile, *note);
    }
}

/* A qpkg may have no built-in registry. Any other keeps its packages, though the user lacks it. */
static bool is_bound_to_registry(const Context *context, const Build *build)
{
    return text_equal(build->registry, BUILTIN_REGISTRY)
               ? registry_list_find(context->registries, BUILTIN_REGISTRY) != NULL
               : build->registry != NULL;
}

static void builds_add_missing(const Context *context, Builds *builds, Builds from)
{
    FOR_EACH (BuildRef, build, from)
        if (!builds_find(*builds, (*build)->name) && is_bound_to_registry(context, *build))
            LIST_PUSH(context->arena, builds, *build);
}

/* What is installed here, but for packages that the lock takes from another registry. */
static Builds installed_as_locked(const LockUpdate *update, Builds locked)
{
    Builds builds = {0};
    FOR_EACH (BuildRef, build, update->installed.builds) {
        const Build *peer = builds_find(locked, (*build)->name);
        if (!peer || (builds_share_registry(peer, *build) &&
                      text_equal(peer->registry_fingerprint, (*build)->registry_fingerprint)))
            LIST_PUSH(update->context->arena, &builds, *build);
    }
    return builds;
}

/* A lock says nothing of libraries that none of its builds is for. */
static void libraries_narrow(Arena *arena, const Host *known, LockProfile *profile)
{
    Host narrowed = {0};
    FOR_EACH (BuildRef, build, profile->builds) {
        const char *name = library_pin_of(arena, *build).name;
        const char *version = name ? library_version_on(known, name) : NULL;
        if (version)
            library_pin_set(arena, &narrowed, (LibraryPin){name, version});
    }
    profile->host.libraries = narrowed.libraries;
}

/* Builds that were picked for the profile's machine may stay. Others only decide the registry. */
static bool profile_pick(LockUpdate *update, Context *context, bool is_here, LockProfile *profile,
                         Error *err)
{
    Generation before = {0};
    Builds locked = {0};
    FOR_EACH (const LockProfile, other, update->old.lock.profiles)
        builds_add_missing(context, &locked, other->builds);
    builds_add_missing(context, &before.builds, profile->builds);
    if (is_here)
        builds_add_missing(context, &before.builds, installed_as_locked(update, locked));
    size_t own_count = before.builds.count;
    builds_add_missing(context, &before.builds, locked);
    builds_add_missing(context, &before.builds, update->installed.builds);
    Resolver resolver = resolver_make(context, &before);
    for (size_t i = 0; i < before.builds.count; i++) {
        LIST_PUSH(context->arena, &resolver.movable, before.builds.items[i]->name);
        if (i >= own_count || !may_stay(update, before.builds.items[i]))
            resolver_reconsider(&resolver, before.builds.items[i]->name);
    }
    resolver_add_wishes(&resolver, update->lock->requests);
    if (!resolver_pick(&resolver, &profile->builds, err))
        return fail_while(err, "could not lock profile `%s` (%s)", profile->name,
                          host_triple(context->arena, &profile->host));
    choices_explain(&resolver, profile->name);
    builds_sort(&profile->builds);
    libraries_narrow(context->arena, context->host, profile);
    return true;
}

/* ---- Profiles ---- */

static LockProfile *profile_find(const Lock *lock, const char *name)
{
    FOR_EACH (LockProfile, profile, lock->profiles)
        if (text_equal(profile->name, name))
            return profile;
    return NULL;
}

static const char *name_unique(Arena *arena, const char *name, TextList taken)
{
    const char *unique = name;
    for (int number = 2; text_list_has(taken, unique); number++)
        unique = text_format(arena, "%s-%d", name, number);
    return unique;
}

static Bytes machine_facts(Arena *arena, Host host)
{
    host.libraries = (TextList){0};
    return json_canonical(arena, profile_json(arena, &host));
}

/* A machine stays the same one when pip changes a library on it. */
static bool hosts_equal(Arena *arena, const Host *a, const Host *b)
{
    return bytes_equal(machine_facts(arena, *a), machine_facts(arena, *b));
}

/* Each is named for its file, and replaces any profile of that name with other facts. */
static bool host_files_add(LockUpdate *update, Error *err)
{
    Arena *arena = update->context->arena;
    TextList names = {0};
    FOR_EACH (Text, path, update->options->host_files) {
        const Host *host;
        if (!context_read_host(update->context, *path, &host, err))
            return false;
        const char *file = path_name(os_absolute_path(arena, *path));
        const char *stem = text_slice(
            arena, file, strlen(file) - (text_matches(file, "*.json") ? strlen(".json") : 0));
        const char *name =
            name_unique(arena, stem[0] && text_is_printable(stem) ? stem : "host", names);
        LockProfile *previous = profile_find(update->lock, name);
        LIST_PUSH(arena, &names, name);
        if (!previous) {
            LIST_PUSH(arena, &update->lock->profiles, (LockProfile){name, .host = *host});
        } else if (!hosts_equal(arena, &previous->host, host)) {
            event_emit(&update->context->events, EVENT_NOTE,
                       "profile `%s` was %s; give the file another name to keep both", name,
                       host_triple(arena, &previous->host));
            *previous = (LockProfile){name, .host = *host};
        } else {
            previous->host.libraries = host->libraries;
        }
    }
    return true;
}

static bool own_profile_add(LockUpdate *update, Error *err)
{
    Context *context = update->context;
    Arena *arena = context->arena;
    Lock *lock = update->lock;
    const Host *host = context->host;
    TextList names = {0};
    context_announce_host(context);
    FOR_EACH (const LockProfile, profile, lock->profiles) {
        if (hosts_equal(arena, &profile->host, host))
            return true;
        LIST_PUSH(arena, &names, profile->name);
    }
    lockfile_find_libraries(context, lock);
    const LockProfile *fitting_profile = lockfile_profile_for(arena, lock, host);
    if (context->host_settings.count == 0 && fitting_profile &&
        (fitting_profile->host.gpus.count || !host->gpus.count))
        return true;
    const char *name = text_format(arena, "%s-%s%s", host->os ? host->os : "any",
                                   host->arch ? host->arch : "any", host->gpus.count ? "-gpu" : "");
    LockProfile own = {name_unique(arena, name, names), .host = *host};
    if (!profile_pick(update, context, true, &own, err))
        return false;
    LIST_PUSH(arena, &lock->profiles, own);
    return true;
}

static bool builds_equal(Builds a, Builds b)
{
    for (size_t i = 0; i < a.count && i < b.count; i++)
        if (!text_equal(a.items[i]->hashes.digest, b.items[i]->hashes.digest))
            return false;
    return a.count == b.count;
}

/* `sync` takes the first that fits, so a profile moves before one that would hide it, unless it
 * would hide that one in turn. */
static void profiles_order(const LockUpdate *update)
{
    Arena *arena = update->context->arena;
    Lock *lock = update->lock;
    for (size_t at = 0; at < lock->profiles.count; at++) {
        LockProfile profile = lock->profiles.items[at];
        const LockProfile *taken = lockfile_profile_for(arena, lock, &profile.host);
        if (!taken || builds_equal(taken->builds, profile.builds))
            continue;
        size_t first = (size_t)(taken - lock->profiles.items);
        bool would_hide = false;
        for (size_t i = first; i < at; i++)
            would_hide = would_hide ||
                         !lockfile_mismatch(arena, lock, &profile, &lock->profiles.items[i].host,
                                            &(const Build *){NULL})
                              .fact;
        if (would_hide) {
            event_emit(&update->context->events, EVENT_WARNING,
                       "on a machine like `%s`, `qpkg sync` takes profile `%s`, which stands first "
                       "and fits too; the order can be changed in the file",
                       profile.name, taken->name);
        } else if (first < at) {
            memmove(lock->profiles.items + first + 1, taken, (at - first) * sizeof profile);
            lock->profiles.items[first] = profile;
        }
    }
}

static void version_differences_warn(const LockUpdate *update, const LockProfile *first,
                                     const LockProfile *later)
{
    FOR_EACH (BuildRef, build, later->builds) {
        const Build *peer = builds_find(first->builds, (*build)->name);
        if (peer && version_compare(&peer->version, &(*build)->version) != 0)
            event_emit(&update->context->events, EVENT_WARNING,
                       "%s is %s in profile `%s` and %s in `%s`; `--upgrade` picks both again, and "
                       "a SPEC can name the version",
                       peer->name, peer->version.text, first->name, (*build)->version.text,
                       later->name);
    }
}

static bool is_this_machine(const LockUpdate *update, const Host *host)
{
    const Context *context = update->context;
    return update->options->host_files.count == 0 &&
           hosts_equal(context->arena, host, context->host);
}

/* qpkg 0.1.0 stored facts as they were typed, beside others that they contradict. */
static bool stored_profiles_add(LockUpdate *update, Error *err)
{
    Arena *arena = update->context->arena;
    FOR_EACH (const LockProfile, stored, update->old.lock.profiles) {
        LockProfile profile = *stored;
        if (!is_this_machine(update, &stored->host) && !profile_correct(arena, &profile.host, err))
            return false;
        if (!hosts_equal(arena, &profile.host, &stored->host))
            event_emit(&update->context->events, EVENT_NOTE,
                       "corrected the facts of profile `%s`, which was %s", stored->name,
                       host_triple(arena, &stored->host));
        LIST_PUSH(arena, &update->lock->profiles, profile);
    }
    return true;
}

static bool label_check(Arena *arena, const LockProfile *profile, Error *err)
{
    if (implied_check_label(arena, &profile->host, err))
        return true;
    error_detail(err, "correct its `torch` in the lock");
    return fail_while(err, "could not lock profile `%s`", profile->name);
}

/* This machine's profile follows the libraries that are here, and keeps those that are not. */
static void libraries_follow(Context *context, LockProfile *profile, Context *picking)
{
    FOR_EACH (Text, text, context->host->libraries)
        library_pin_set(context->arena, &profile->host, library_pin_split(context->arena, *text));
    picking->host_to_complete = &profile->host;
}

bool profiles_lock(LockUpdate *update, Error *err)
{
    Context *context = update->context, other;
    bool is_for_here = update->options->host_files.count == 0;
    if ((is_for_here && !context_need_host(context, err)) || !stored_profiles_add(update, err) ||
        !host_files_add(update, err))
        return false;
    lockfile_find_libraries(context, update->lock);
    FOR_EACH (LockProfile, profile, update->lock->profiles) {
        bool is_here = is_this_machine(update, &profile->host);
        if (!(is_here || label_check(context->arena, profile, err)) ||
            !context_for_host(context, &profile->host, &other, err))
            return false;
        if (is_here)
            libraries_follow(context, profile, &other);
        if (!profile_pick(update, &other, is_here, profile, err))
            return false;
    }
    if (is_for_here && !own_profile_add(update, err))
        return false;
    profiles_order(update);
    FOR_EACH (const LockProfile, profile, update->lock->profiles)
        version_differences_warn(update, update->lock->profiles.items, profile);
    return true;
}
