#include "registry/registry_list.h"

#include "base/path.h"
#include "registry/registry_refresh.h"

/* NULL for a user with no home. */
static const char *list_folder(const Home *home, bool is_system)
{
    return is_system ? home->system : home->state ? home->configuration : NULL;
}

static const char *list_path(const RegistryEnv *env, bool is_system)
{
    return path_join(env->arena, list_folder(env->home, is_system), "registries.json");
}

static bool file_read(Arena *arena, const char *path, RegistryConfigs *configs, Error *err)
{
    Bytes bytes;
    *configs = (RegistryConfigs){0};
    if (!os_read_file(arena, path, MIB, &bytes, err))
        return err->kind == ERROR_NO_FILE;
    return registry_configs_parse(arena, bytes, configs, err) ||
           fail_while(err, "could not read `%s`", path);
}

static bool list_read(const RegistryEnv *env, bool is_system, RegistryConfigs *configs, Error *err)
{
    *configs = (RegistryConfigs){0};
    if (list_folder(env->home, is_system) &&
        !file_read(env->arena, list_path(env, is_system), configs, err))
        return false;
    FOR_EACH (RegistryConfig, config, *configs)
        config->is_system = is_system;
    return true;
}

static bool list_write(const RegistryEnv *env, bool is_system, RegistryConfigs configs, Error *err)
{
    return os_replace_user_file(env->arena, list_path(env, is_system),
                                registry_configs_print(env->arena, configs), err);
}

/* `folder` is that of its list, or NULL. */
static Registry *registry_listed_in(const RegistryEnv *env, const char *folder,
                                    RegistryConfig config)
{
    Arena *arena = env->arena;
    const char *state = env->home->state;
    Registry *registry = ARENA_NEW(arena, Registry);
    *registry = (Registry){.arena = arena, .events = env->events, .config = config};
    registry->fetcher = fetcher_of(arena, &registry->config, env->events, env->is_offline);
    if (!registry_config_is_builtin(&config)) {
        const char *stem = text_format(arena, "%s-%.16s", config.name, config.fingerprint);
        registry->root_path = folder ? text_format(arena, "%s/roots/%s.json", folder, stem) : NULL;
        registry->trust_db_path = state ? text_format(arena, "%s/%s.db", state, stem) : NULL;
    }
    return registry;
}

Registry *registry_new(const RegistryEnv *env, RegistryConfig config)
{
    return registry_listed_in(env, list_folder(env->home, config.is_system), config);
}

/* ---- What comes with qpkg ---- */

static bool shared_folder_find(Arena *arena, const char **folder, Error *err)
{
    const char *program;
    if (!os_own_program(arena, &program, err))
        return false;
    *folder = path_join(arena, path_parent(arena, path_parent(arena, program)), "share/qpkg");
    return true;
}

/* NULL when the program came without one. For Windows it is packed in a `.tar`, since the paths in
 * its folder are too long for pip and Explorer there. */
static const char *builtin_location(Arena *arena, const char *shared)
{
    const char *folder = path_join(arena, shared, "registry");
    const char *tar = text_format(arena, "%s.tar", folder);
    return os_is_file(tar) ? tar : os_is_folder(folder) ? folder : NULL;
}

/* `*found` is NULL for a release without one. ci/default-registry writes its list and its root. */
static bool public_read(const RegistryEnv *env, const char *shared, Registry **found, Error *err)
{
    const char *folder = path_join(env->arena, shared, "default");
    RegistryConfigs configs;
    if (!file_read(env->arena, path_join(env->arena, folder, "registries.json"), &configs, err))
        return false;
    const RegistryConfig *config = registry_configs_find(configs, PUBLIC_REGISTRY);
    *found = config ? registry_listed_in(env, folder, *config) : NULL;
    return true;
}

/* The file whose presence says so, or NULL for a user with no home. */
static const char *public_removal_path(const RegistryEnv *env, bool is_system)
{
    const char *folder = list_folder(env->home, is_system);
    return folder ? path_join(env->arena, folder, PUBLIC_REGISTRY ".removed") : NULL;
}

static bool public_is_removed(const RegistryEnv *env, bool is_system)
{
    const char *path = public_removal_path(env, is_system);
    return path && os_is_file(path);
}

/* One that was added with its name and root takes its place, which is last. Any other with its name
 * or its root, such as a mirror, leaves no place for it. */
static void public_place(const RegistryEnv *env, Registry *given, Registries *registries)
{
    Registries others = {0};
    Registry *last = public_is_removed(env, false) || public_is_removed(env, true) ? NULL : given;
    FOR_EACH (RegistryRef, registry, *registries) {
        bool has_name = text_equal((*registry)->config.name, PUBLIC_REGISTRY);
        bool has_root = text_equal((*registry)->config.fingerprint, given->config.fingerprint);
        if (has_name && has_root) {
            last = *registry;
            continue;
        }
        LIST_PUSH(env->arena, &others, *registry);
        last = last == given && (has_name || has_root) ? NULL : last;
    }
    *registries = others;
    if (last) {
        last->is_public = true;
        LIST_PUSH(env->arena, registries, last);
    }
}

/* ---- The list ---- */

bool registry_list_load(const RegistryEnv *env, Registries *registries, Error *err)
{
    Arena *arena = env->arena;
    RegistryConfigs configs, for_everyone;
    const char *shared;
    Registry *given;
    *registries = (Registries){0};
    if (!list_read(env, false, &configs, err) || !list_read(env, true, &for_everyone, err) ||
        !shared_folder_find(arena, &shared, err) || !public_read(env, shared, &given, err))
        return false;
    FOR_EACH (const RegistryConfig, config, for_everyone)
        if (!registry_configs_find(configs, config->name))
            LIST_PUSH(arena, &configs, *config);
    RegistryConfig builtin = {.name = BUILTIN_REGISTRY,
                              .location = builtin_location(arena, shared)};
    if (builtin.location)
        LIST_PUSH(arena, &configs, builtin);
    FOR_EACH (const RegistryConfig, config, configs)
        LIST_PUSH(arena, registries, registry_new(env, *config));
    if (given)
        public_place(env, given, registries);
    return true;
}

Registry *registry_list_find(Registries registries, const char *name)
{
    FOR_EACH (RegistryRef, registry, registries)
        if (text_equal((*registry)->config.name, name))
            return *registry;
    return NULL;
}

bool registry_list_name_history(const RegistryEnv *env, const char *name, const char *present,
                                NameHistory *history, Error *err)
{
    const char *folders[] = {list_folder(env->home, true), list_folder(env->home, false)};
    *history = (NameHistory){0};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (folders[i] && !name_history_load(env->arena, folders[i], name, present, history, err))
            return false;
    if (present)
        LIST_PUSH(env->arena, history, (NameHistoryEntry){.fingerprint = present});
    return true;
}

void registry_list_close(Registries registries)
{
    FOR_EACH (RegistryRef, registry, registries)
        registry_close(*registry);
}

static bool list_lock(const RegistryEnv *env, bool is_system, OsLock *lock, Error *err)
{
    const char *folder = list_folder(env->home, is_system);
    if (is_system)
        os_create_for_everyone();
    bool ok = (folder || fail(err, "you have no home folder")) &&
              os_make_lasting_folders(path_join(env->arena, folder, "roots"), err) &&
              os_lock(path_join(env->arena, folder, "registries.lock"), env->events, lock, err);
    return ok || fail_with_hint(err, is_system ? "`--system` needs an administrator's rights"
                                               : "set QPKG_HOME to a folder that you can write");
}

static void state_remove(const Registry *registry)
{
    if (os_is_file(registry->root_path))
        os_discard(registry->root_path);
    if (registry->trust_db_path && os_is_file(registry->trust_db_path))
        os_discard(registry->trust_db_path);
}

static bool add_locked(const RegistryEnv *env, Registry *registry, Bytes root, Error *err)
{
    const RegistryConfig *added = &registry->config;
    RegistryConfigs configs;
    if (!list_read(env, added->is_system, &configs, err))
        return false;
    RegistryConfig *existing = registry_configs_find(configs, added->name);
    if (existing && !text_equal(existing->fingerprint, added->fingerprint)) {
        error_set(err, ERROR_UNTRUSTED, "you have a registry `%s` with another root",
                  existing->name);
        return fail_with_hint(err, "choose another name, or first run `qpkg registry remove %s%s`",
                              existing->name, existing->is_system ? " --system" : "");
    }
    if (existing)
        *existing = *added;
    else
        LIST_PUSH(env->arena, &configs, *added);
    bool was_used = registry->trust_db_path && os_is_file(registry->trust_db_path);
    bool ok = os_replace_file(registry->root_path, root, err) && registry_refresh(registry, err) &&
              list_write(env, added->is_system, configs, err);
    if (!ok && !existing && !was_used)
        state_remove(registry);
    return ok;
}

bool registry_list_add(const RegistryEnv *env, RegistryConfig config, Bytes root, Error *err)
{
    OsLock lock;
    if (!list_lock(env, config.is_system, &lock, err))
        return false;
    Registry *registry = registry_new(env, config);
    /* Under sudo, the home may be that of a user who could not open the administrator's files. */
    if (config.is_system)
        registry->trust_db_path = NULL;
    bool ok = add_locked(env, registry, root, err);
    fetcher_close(&registry->fetcher);
    os_unlock(&lock);
    return ok;
}

/* A registry of the system's that this user has used had the name before their own hid it. */
static bool removal_record(const RegistryEnv *env, const RegistryConfig *removed, Error *err)
{
    RegistryConfigs for_everyone = {0};
    NameHistory earlier = {0};
    if (!removed->is_system && !list_read(env, true, &for_everyone, err))
        return false;
    const RegistryConfig *hidden = registry_configs_find(for_everyone, removed->name);
    if (hidden && os_is_file(registry_new(env, *hidden)->trust_db_path))
        LIST_PUSH(env->arena, &earlier, (NameHistoryEntry){.fingerprint = hidden->fingerprint});
    return name_history_record_removal(env->arena, list_folder(env->home, removed->is_system),
                                       removed->name, removed->fingerprint, earlier, err);
}

/* `*is_done` when the release has such a registry, and it was not removed before. What was verified
 * of it stays, so that adding it again lets no older metadata pass. */
static bool public_remove(const RegistryEnv *env, RegistryConfig named, bool *is_done, Error *err)
{
    const char *shared;
    Registry *given;
    *is_done = false;
    if (!text_equal(named.name, PUBLIC_REGISTRY) || public_is_removed(env, named.is_system))
        return true;
    if (!shared_folder_find(env->arena, &shared, err) || !public_read(env, shared, &given, err))
        return false;
    if (!given)
        return true;
    *is_done = os_replace_file(public_removal_path(env, named.is_system), bytes_of(""), err);
    if (*is_done)
        event_emit(env->events, EVENT_NOTE,
                   "`qpkg registry add " PUBLIC_REGISTRY
                   " %s --fingerprint %s` brings back the one that comes with qpkg",
                   os_quote_word(env->arena, given->config.location), given->config.fingerprint);
    return *is_done;
}

static bool remove_locked(const RegistryEnv *env, RegistryConfig named, Error *err)
{
    RegistryConfigs configs, others, rest = {0};
    if (!list_read(env, named.is_system, &configs, err))
        return false;
    const RegistryConfig *existing = registry_configs_find(configs, named.name);
    bool is_other = !existing && list_read(env, !named.is_system, &others, err) &&
                    registry_configs_find(others, named.name);
    bool was_public = false;
    if (!is_other && !public_remove(env, named, &was_public, err))
        return false;
    if (!existing && was_public)
        return true;
    if (!existing) {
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
    FOR_EACH (const RegistryConfig, config, configs)
        if (config != existing)
            LIST_PUSH(env->arena, &rest, *config);
    if (!removal_record(env, existing, err) || !list_write(env, named.is_system, rest, err))
        return false;
    state_remove(registry_new(env, *existing));
    return true;
}

bool registry_list_remove(const RegistryEnv *env, RegistryConfig config, Error *err)
{
    OsLock lock;
    if (!list_lock(env, config.is_system, &lock, err))
        return false;
    bool ok = remove_locked(env, config, err);
    os_unlock(&lock);
    return ok;
}
