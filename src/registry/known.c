#include "registry/known.h"

#include "base/path.h"

static const char *list_path(Arena *arena, const Home *home)
{
    return path_join(arena, home->configuration, "registries.json");
}

static bool list_read(Arena *arena, const Home *home, Sources *sources, Error *err)
{
    *sources = (Sources){0};
    if (!home->configuration || !home->state)
        return true;
    const char *path = list_path(arena, home);
    Bytes bytes;
    if (!os_read_file(arena, path, MIB, &bytes, err))
        return err->kind == ERROR_NO_FILE;
    return sources_parse(arena, bytes, sources, err) ||
           fail_while(err, "could not read `%s`", path);
}

static Registry *registry_new(Arena *arena, const Home *home, const Events *events, Source source)
{
    Registry *registry = ARENA_NEW(arena, Registry);
    *registry = (Registry){.arena = arena, .events = events, .source = source};
    registry->fetcher = (Fetcher){.arena = arena, .location = source.location};
    if (source.fingerprint) {
        const char *stem = text_format(arena, "%s-%.16s", source.name, source.fingerprint);
        registry->root_path = text_format(arena, "%s/roots/%s.json", home->configuration, stem);
        registry->memory_path = text_format(arena, "%s/%s.db", home->state, stem);
    }
    return registry;
}

bool registries_load(Arena *arena, const Home *home, const Events *events, Registries *registries,
                     Error *err)
{
    Sources sources;
    const char *program;
    *registries = (Registries){0};
    if (!list_read(arena, home, &sources, err) || !os_own_program(arena, &program, err))
        return false;
    const char *prefix = path_parent(arena, path_parent(arena, program));
    Source builtin = {BUILTIN_REGISTRY, path_join(arena, prefix, "share/qpkg/registry"), NULL};
    if (os_is_folder(builtin.location))
        LIST_PUSH(arena, &sources, builtin);
    FOR_EACH (const Source, source, sources)
        LIST_PUSH(arena, registries, registry_new(arena, home, events, *source));
    return true;
}

Registry *registries_find(Registries registries, const char *name)
{
    FOR_EACH (RegistryRef, registry, registries)
        if (text_equal((*registry)->source.name, name))
            return *registry;
    return NULL;
}

void registries_close(Registries registries)
{
    FOR_EACH (RegistryRef, registry, registries)
        fetcher_close(&(*registry)->fetcher);
}

static bool list_lock(Arena *arena, const Home *home, const Events *events, OsLock *lock,
                      Error *err)
{
    bool ok = (home->configuration && home->state) || fail(err, "you have no home folder");
    ok = ok && os_make_folders(path_join(arena, home->configuration, "roots"), err) &&
         os_lock(path_join(arena, home->configuration, "registries.lock"), events, lock, err);
    return ok || fail_with_hint(err, "set QPKG_HOME to a folder that you can write");
}

static void registry_forget(const Registry *registry)
{
    os_discard(registry->root_path);
    os_discard(registry->memory_path);
}

static Source *source_find(Sources sources, const char *name)
{
    FOR_EACH (Source, source, sources)
        if (text_equal(source->name, name))
            return source;
    return NULL;
}

static bool add_locked(const Home *home, Registry *registry, Bytes root, Error *err)
{
    Arena *arena = registry->arena;
    Sources sources;
    if (!list_read(arena, home, &sources, err))
        return false;
    Source *known = source_find(sources, registry->source.name);
    if (known && !text_equal(known->fingerprint, registry->source.fingerprint)) {
        error_set(err, ERROR_UNTRUSTED, "you have a registry `%s` with another root", known->name);
        return fail_with_hint(err, "choose another name, or first run `qpkg registry remove %s`",
                              known->name);
    }
    if (known)
        *known = registry->source;
    else
        LIST_PUSH(arena, &sources, registry->source);
    bool ok = os_replace_file(registry->root_path, root, err) && registry_refresh(registry, err) &&
              os_replace_file(list_path(arena, home), sources_print(arena, sources), err);
    if (!ok && !known)
        registry_forget(registry);
    return ok;
}

bool registries_add(Arena *arena, const Home *home, const Events *events, Source source, Bytes root,
                    Error *err)
{
    OsLock lock;
    if (!list_lock(arena, home, events, &lock, err))
        return false;
    Registry *registry = registry_new(arena, home, events, source);
    bool ok = add_locked(home, registry, root, err);
    fetcher_close(&registry->fetcher);
    os_unlock(&lock);
    return ok;
}

static bool remove_locked(Arena *arena, const Home *home, const char *name, Error *err)
{
    Sources sources, rest = {0};
    if (!list_read(arena, home, &sources, err))
        return false;
    const Source *known = source_find(sources, name);
    if (!known) {
        error_set(err, ERROR_OTHER, "you have no registry `%s`", name);
        return fail_with_hint(err, "`qpkg registry list` shows those that you have");
    }
    FOR_EACH (const Source, source, sources)
        if (source != known)
            LIST_PUSH(arena, &rest, *source);
    if (!os_replace_file(list_path(arena, home), sources_print(arena, rest), err))
        return false;
    registry_forget(registry_new(arena, home, NULL, *known));
    return true;
}

bool registries_remove(Arena *arena, const Home *home, const Events *events, const char *name,
                       Error *err)
{
    OsLock lock;
    if (!list_lock(arena, home, events, &lock, err))
        return false;
    bool ok = remove_locked(arena, home, name, err);
    os_unlock(&lock);
    return ok;
}
