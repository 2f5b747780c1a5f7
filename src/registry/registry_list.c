#include "registry/registry_list.h"

#include "base/path.h"
#include "os/user_file.h"

/* NULL for a user with no home. */
static const char *list_folder(const Home *home, bool is_system)
{
    return is_system ? home->system : home->state ? home->configuration : NULL;
}

static const char *list_path(const Surroundings *around, bool is_system)
{
    return path_join(around->arena, list_folder(around->home, is_system), "registries.json");
}

static bool list_read(const Surroundings *around, bool is_system, Sources *sources, Error *err)
{
    *sources = (Sources){0};
    if (!list_folder(around->home, is_system))
        return true;
    const char *path = list_path(around, is_system);
    Bytes bytes;
    if (!os_read_file(around->arena, path, MIB, &bytes, err))
        return err->kind == ERROR_NO_FILE;
    if (!sources_parse(around->arena, bytes, sources, err))
        return fail_while(err, "could not read `%s`", path);
    FOR_EACH (Source, source, *sources)
        source->is_system = is_system;
    return true;
}

static bool list_write(const Surroundings *around, bool is_system, Sources sources, Error *err)
{
    return os_replace_user_file(around->arena, list_path(around, is_system),
                                sources_print(around->arena, sources), err);
}

Registry *registry_new(const Surroundings *around, Source source)
{
    Arena *arena = around->arena;
    const char *folder = list_folder(around->home, source.is_system), *state = around->home->state;
    Registry *registry = ARENA_NEW(arena, Registry);
    *registry = (Registry){.arena = arena, .events = around->events, .source = source};
    registry->fetcher = fetcher_of(arena, &registry->source, around->events, around->is_offline);
    if (source.fingerprint) {
        const char *stem = text_format(arena, "%s-%.16s", source.name, source.fingerprint);
        registry->root_path = folder ? text_format(arena, "%s/roots/%s.json", folder, stem) : NULL;
        registry->memory_path = state ? text_format(arena, "%s/%s.db", state, stem) : NULL;
    }
    return registry;
}

bool registries_load(const Surroundings *around, Registries *registries, Error *err)
{
    Arena *arena = around->arena;
    Sources sources, for_everyone;
    const char *program;
    *registries = (Registries){0};
    if (!list_read(around, false, &sources, err) || !list_read(around, true, &for_everyone, err) ||
        !os_own_program(arena, &program, err))
        return false;
    FOR_EACH (const Source, source, for_everyone)
        if (!sources_find(sources, source->name))
            LIST_PUSH(arena, &sources, *source);
    const char *prefix = path_parent(arena, path_parent(arena, program));
    Source builtin = {.name = BUILTIN_REGISTRY,
                      .location = path_join(arena, prefix, "share/qpkg/registry")};
    if (os_is_folder(builtin.location))
        LIST_PUSH(arena, &sources, builtin);
    FOR_EACH (const Source, source, sources)
        LIST_PUSH(arena, registries, registry_new(around, *source));
    return true;
}

Registry *registries_find(Registries registries, const char *name)
{
    FOR_EACH (RegistryRef, registry, registries)
        if (text_equal((*registry)->source.name, name))
            return *registry;
    return NULL;
}

bool registries_holders(const Surroundings *around, const char *name, const char *present,
                        Holders *holders, Error *err)
{
    const char *folders[] = {list_folder(around->home, true), list_folder(around->home, false)};
    *holders = (Holders){0};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (folders[i] && !holders_add(around->arena, folders[i], name, present, holders, err))
            return false;
    if (present)
        LIST_PUSH(around->arena, holders, (Holder){.fingerprint = present});
    return true;
}

void registries_close(Registries registries)
{
    FOR_EACH (RegistryRef, registry, registries)
        fetcher_close(&(*registry)->fetcher);
}

static bool list_lock(const Surroundings *around, bool is_system, OsLock *lock, Error *err)
{
    const char *folder = list_folder(around->home, is_system);
    if (is_system)
        os_create_for_everyone();
    bool ok =
        (folder || fail(err, "you have no home folder")) &&
        os_make_lasting_folders(path_join(around->arena, folder, "roots"), err) &&
        os_lock(path_join(around->arena, folder, "registries.lock"), around->events, lock, err);
    return ok || fail_with_hint(err, is_system ? "`--system` needs an administrator's rights"
                                               : "set QPKG_HOME to a folder that you can write");
}

static void registry_forget(const Registry *registry)
{
    if (os_is_file(registry->root_path))
        os_discard(registry->root_path);
    if (registry->memory_path && os_is_file(registry->memory_path))
        os_discard(registry->memory_path);
}

static bool add_locked(const Surroundings *around, Registry *registry, Bytes root, Error *err)
{
    const Source *added = &registry->source;
    Sources sources;
    if (!list_read(around, added->is_system, &sources, err))
        return false;
    Source *known = sources_find(sources, added->name);
    if (known && !text_equal(known->fingerprint, added->fingerprint)) {
        error_set(err, ERROR_UNTRUSTED, "you have a registry `%s` with another root", known->name);
        return fail_with_hint(err, "choose another name, or first run `qpkg registry remove %s%s`",
                              known->name, known->is_system ? " --system" : "");
    }
    if (known)
        *known = *added;
    else
        LIST_PUSH(around->arena, &sources, *added);
    bool was_met = registry->memory_path && os_is_file(registry->memory_path);
    bool ok = os_replace_file(registry->root_path, root, err) && registry_refresh(registry, err) &&
              list_write(around, added->is_system, sources, err);
    if (!ok && !known && !was_met)
        registry_forget(registry);
    return ok;
}

bool registries_add(const Surroundings *around, Source source, Bytes root, Error *err)
{
    OsLock lock;
    if (!list_lock(around, source.is_system, &lock, err))
        return false;
    Registry *registry = registry_new(around, source);
    /* Under sudo, the home may be that of a user who could not open the administrator's files. */
    if (source.is_system)
        registry->memory_path = NULL;
    bool ok = add_locked(around, registry, root, err);
    fetcher_close(&registry->fetcher);
    os_unlock(&lock);
    return ok;
}

/* A registry of the system's that this user has used had the name before their own hid it. */
static bool removal_record(const Surroundings *around, const Source *removed, Error *err)
{
    Sources for_everyone = {0};
    Holders earlier = {0};
    if (!removed->is_system && !list_read(around, true, &for_everyone, err))
        return false;
    const Source *hidden = sources_find(for_everyone, removed->name);
    if (hidden && os_is_file(registry_new(around, *hidden)->memory_path))
        LIST_PUSH(around->arena, &earlier, (Holder){.fingerprint = hidden->fingerprint});
    return holders_record_removal(around->arena, list_folder(around->home, removed->is_system),
                                  removed->name, removed->fingerprint, earlier, err);
}

static bool remove_locked(const Surroundings *around, Source named, Error *err)
{
    Sources sources, others, rest = {0};
    if (!list_read(around, named.is_system, &sources, err))
        return false;
    const Source *known = sources_find(sources, named.name);
    if (!known) {
        bool is_other =
            list_read(around, !named.is_system, &others, err) && sources_find(others, named.name);
        error_set(err, ERROR_OTHER,
                  named.is_system ? "there is no registry `%s` for every user"
                                  : "you have no registry `%s` of your own",
                  named.name);
        if (is_other)
            error_hint(err,
                       named.is_system
                           ? "it is your own: leave out `--system`"
                           : "it is every user's: an administrator removes it with `--system`");
        return fail_with_hint(err, "`qpkg registry list` shows those that you have");
    }
    FOR_EACH (const Source, source, sources)
        if (source != known)
            LIST_PUSH(around->arena, &rest, *source);
    if (!removal_record(around, known, err) || !list_write(around, named.is_system, rest, err))
        return false;
    registry_forget(registry_new(around, *known));
    return true;
}

bool registries_remove(const Surroundings *around, Source source, Error *err)
{
    OsLock lock;
    if (!list_lock(around, source.is_system, &lock, err))
        return false;
    bool ok = remove_locked(around, source, err);
    os_unlock(&lock);
    return ok;
}
