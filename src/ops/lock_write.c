#include "ops/lock_write.h"

#include "base/path.h"
#include "engine/obtain.h"
#include "engine/owner.h"
#include "format/profile.h"
#include "model/implied.h"
#include "ops/lock_write/lock_internal.h"
#include "os/user_file.h"
#include "solve/explain.h"
#include "store/store.h"

#include <string.h>

/* ---- Picking ---- */

/* A build of another qpkg's built-in registry could not be had with this one. */
static bool may_stay(const LockWriter *writer, const Build *build)
{
    Context *context = writer->context;
    Registry *registry;
    const Build *entry;
    Error ignored;
    if (writer->options->upgrades || !owner_find(context, build, &registry, &ignored) ||
        !text_equal(registry->config.fingerprint, build->registry_fingerprint) ||
        (context->only_registry && !text_equal(context->only_registry, registry->config.name)))
        return false;
    bool is_listed = obtain_entry(registry, build, &entry, &ignored) && entry;
    if (is_listed && entry->yanked)
        event_emit(&context->events, EVENT_WARNING,
                   "%s stays, but has been yanked: %s; `qpkg lock --upgrade` picks again",
                   build_title(context->arena, build), entry->yanked);
    return is_listed || registry->config.fingerprint;
}

static int compare_builds(const void *a, const void *b)
{
    return strcmp((*(const BuildRef *)a)->name, (*(const BuildRef *)b)->name);
}

static void choices_tell(const Resolver *resolver, const char *profile)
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
static bool ties_to_registry(const Context *context, const Build *build)
{
    return text_equal(build->registry, BUILTIN_REGISTRY)
               ? registry_list_find(context->registries, BUILTIN_REGISTRY) != NULL
               : build->registry != NULL;
}

static void gaps_fill(const Context *context, Builds *builds, Builds from)
{
    FOR_EACH (BuildRef, build, from)
        if (!builds_find(*builds, (*build)->name) && ties_to_registry(context, *build))
            LIST_PUSH(context->arena, builds, *build);
}

/* What is installed here, but for packages that the lock takes from another registry. */
static Builds installed_as_locked(const LockWriter *writer, Builds lockfile)
{
    Builds builds = {0};
    FOR_EACH (BuildRef, build, writer->installed.builds) {
        const Build *peer = builds_find(lockfile, (*build)->name);
        if (!peer || (builds_share_registry(peer, *build) &&
                      text_equal(peer->registry_fingerprint, (*build)->registry_fingerprint)))
            LIST_PUSH(writer->context->arena, &builds, *build);
    }
    return builds;
}

/* Builds that were picked for the profile's machine may stay. Others tell only the registry. */
static bool profile_pick(LockWriter *writer, Context *context, bool is_here, LockProfile *profile,
                         Error *err)
{
    Generation before = {0};
    Builds lockfile = {0};
    FOR_EACH (const LockProfile, other, writer->old.lock.profiles)
        gaps_fill(context, &lockfile, other->builds);
    gaps_fill(context, &before.builds, profile->builds);
    if (is_here)
        gaps_fill(context, &before.builds, installed_as_locked(writer, lockfile));
    size_t own_count = before.builds.count;
    gaps_fill(context, &before.builds, lockfile);
    gaps_fill(context, &before.builds, writer->installed.builds);
    Resolver resolver = resolver_make(context, &before);
    for (size_t i = 0; i < before.builds.count; i++) {
        LIST_PUSH(context->arena, &resolver.movable, before.builds.items[i]->name);
        if (i >= own_count || !may_stay(writer, before.builds.items[i]))
            resolver_reconsider(&resolver, before.builds.items[i]->name);
    }
    resolver_add_wishes(&resolver, writer->lock->requests);
    if (!resolver_pick(&resolver, &profile->builds, err))
        return fail_while(err, "could not lock profile `%s` (%s)", profile->name,
                          host_triple(context->arena, &profile->host));
    choices_tell(&resolver, profile->name);
    LIST_SORT(&profile->builds, compare_builds);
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

static const char *name_unlike(Arena *arena, const char *name, TextList taken)
{
    const char *unique = name;
    for (int number = 2; text_list_has(taken, unique); number++)
        unique = text_format(arena, "%s-%d", name, number);
    return unique;
}

static bool hosts_equal(Arena *arena, const Host *a, const Host *b)
{
    return bytes_equal(json_canonical(arena, profile_json(arena, a)),
                       json_canonical(arena, profile_json(arena, b)));
}

/* Each is named for its file, and replaces any profile of that name with other facts. */
static bool host_files_add(LockWriter *writer, Error *err)
{
    Arena *arena = writer->context->arena;
    TextList names = {0};
    FOR_EACH (Text, path, writer->options->host_files) {
        const Host *host;
        if (!context_read_host(writer->context, *path, &host, err))
            return false;
        const char *file = path_name(os_absolute_path(arena, *path));
        const char *stem = text_slice(
            arena, file, strlen(file) - (text_matches(file, "*.json") ? strlen(".json") : 0));
        const char *name =
            name_unlike(arena, stem[0] && text_is_printable(stem) ? stem : "host", names);
        LockProfile *known = profile_find(writer->lock, name);
        LIST_PUSH(arena, &names, name);
        if (!known) {
            LIST_PUSH(arena, &writer->lock->profiles, (LockProfile){name, .host = *host});
        } else if (!hosts_equal(arena, &known->host, host)) {
            event_emit(&writer->context->events, EVENT_NOTE,
                       "profile `%s` was %s; give the file another name to keep both", name,
                       host_triple(arena, &known->host));
            *known = (LockProfile){name, .host = *host};
        }
    }
    return true;
}

static bool own_profile_add(LockWriter *writer, Error *err)
{
    Context *context = writer->context;
    Arena *arena = context->arena;
    Lock *lock = writer->lock;
    const Host *host = context->host;
    TextList names = {0};
    context_announce_host(context);
    FOR_EACH (const LockProfile, profile, lock->profiles) {
        if (hosts_equal(arena, &profile->host, host))
            return true;
        LIST_PUSH(arena, &names, profile->name);
    }
    const LockProfile *fitting = lockfile_profile_for(arena, lock, host);
    if (context->host_settings.count == 0 && fitting &&
        (fitting->host.gpus.count || !host->gpus.count))
        return true;
    const char *name = text_format(arena, "%s-%s%s", host->os ? host->os : "any",
                                   host->arch ? host->arch : "any", host->gpus.count ? "-gpu" : "");
    LockProfile own = {name_unlike(arena, name, names), .host = *host};
    if (!profile_pick(writer, context, true, &own, err))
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
static void profiles_order(const LockWriter *writer)
{
    Arena *arena = writer->context->arena;
    Lock *lock = writer->lock;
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
            event_emit(&writer->context->events, EVENT_WARNING,
                       "on a machine like `%s`, `qpkg sync` takes profile `%s`, which stands first "
                       "and fits too; the order can be changed in the file",
                       profile.name, taken->name);
        } else if (first < at) {
            memmove(lock->profiles.items + first + 1, taken, (at - first) * sizeof profile);
            lock->profiles.items[first] = profile;
        }
    }
}

static void versions_compare(const LockWriter *writer, const LockProfile *first,
                             const LockProfile *later)
{
    FOR_EACH (BuildRef, build, later->builds) {
        const Build *peer = builds_find(first->builds, (*build)->name);
        if (peer && version_compare(&peer->version, &(*build)->version) != 0)
            event_emit(&writer->context->events, EVENT_WARNING,
                       "%s is %s in profile `%s` and %s in `%s`; `--upgrade` picks both again, and "
                       "a SPEC can name the version",
                       peer->name, peer->version.text, first->name, (*build)->version.text,
                       later->name);
    }
}

static bool is_this_machine(const LockWriter *writer, const Host *host)
{
    const Context *context = writer->context;
    return writer->options->host_files.count == 0 &&
           hosts_equal(context->arena, host, context->host);
}

/* qpkg 0.1.0 stored facts as they were typed, beside others that they contradict. */
static bool stored_profiles_add(LockWriter *writer, Error *err)
{
    Arena *arena = writer->context->arena;
    FOR_EACH (const LockProfile, stored, writer->old.lock.profiles) {
        LockProfile profile = *stored;
        if (!is_this_machine(writer, &stored->host) && !profile_correct(arena, &profile.host, err))
            return false;
        if (!hosts_equal(arena, &profile.host, &stored->host))
            event_emit(&writer->context->events, EVENT_NOTE,
                       "corrected the facts of profile `%s`, which was %s", stored->name,
                       host_triple(arena, &stored->host));
        LIST_PUSH(arena, &writer->lock->profiles, profile);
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

static bool profiles_pick(LockWriter *writer, Error *err)
{
    Context *context = writer->context, other;
    bool is_for_here = writer->options->host_files.count == 0;
    if ((is_for_here && !context_need_host(context, err)) || !stored_profiles_add(writer, err) ||
        !host_files_add(writer, err))
        return false;
    FOR_EACH (LockProfile, profile, writer->lock->profiles) {
        bool is_here = is_this_machine(writer, &profile->host);
        if (!(is_here || label_check(context->arena, profile, err)) ||
            !context_for_host(context, &profile->host, &other, err) ||
            !profile_pick(writer, &other, is_here, profile, err))
            return false;
    }
    if (is_for_here && !own_profile_add(writer, err))
        return false;
    profiles_order(writer);
    FOR_EACH (const LockProfile, profile, writer->lock->profiles)
        versions_compare(writer, writer->lock->profiles.items, profile);
    return true;
}

/* ---- The whole ---- */

static bool start_read(LockWriter *writer, Error *err)
{
    Context *context = writer->context;
    if (!lockfile_read(context->arena, writer->options->path, &writer->old, err) &&
        err->kind != ERROR_NO_FILE)
        return false;
    /* With both the requests and the machines named, this machine's environment has no say. */
    if (writer->options->specs.count && writer->options->host_files.count)
        return true;
    return context_try_environment(context, err) &&
           (!context->environment->store ||
            store_read(context->arena, context->environment, &writer->installed, err));
}

/* The installed builds come to name their registries as the context does, where it has them. */
static void installed_adopt(LockWriter *writer)
{
    FOR_EACH (BuildRef, build, writer->installed.builds) {
        Registry *owner;
        Error told_if_needed;
        if ((*build)->registry && owner_find(writer->context, *build, &owner, &told_if_needed))
            *build = registry_own_build(owner, *build);
    }
}

bool op_lock(Context *context, const LockOptions *options, Lock *lock, bool *is_changed, Error *err)
{
    Arena *arena = context->arena;
    LockWriter writer = {context, options, .lock = lock};
    *lock = (Lock){0};
    if (!start_read(&writer, err))
        return false;
    Bytes before = lock_print(arena, &writer.old.lock);
    if (!lockfile_adopt(context, &writer.old, err) || !lock_gather_requests(&writer, err))
        return false;
    installed_adopt(&writer);
    if (!profiles_pick(&writer, err) || !lock_list_registries(&writer, err))
        return false;
    Bytes after = lock_print(arena, lock);
    *is_changed = !bytes_equal(before, after);
    return !*is_changed || options->is_dry_run ||
           os_replace_user_file(arena, options->path, after, err);
}
