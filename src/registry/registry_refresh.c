#include "registry/registry_refresh.h"

#include "base/path.h"
#include "net/failover.h"
#include "registry/stale.h"
#include "registry/trust_db.h"

bool registry_fail(const Registry *registry, Error *err)
{
    const RegistryConfig *config = &registry->config;
    if (registry->is_from_lock && err->kind == ERROR_DAMAGED) {
        err->hint[0] = '\0';
        error_hint(err, "delete that file, and trust starts again from the lock's fingerprint");
    } else if (registry->is_from_lock && err->kind != ERROR_UNTRUSTED) {
        error_detail(err,
                     "that address is the lock's; for another, or for a token or an authority, run "
                     "`qpkg registry add %s URL --fingerprint %s`",
                     config->name, config->fingerprint);
    }
    if (err->kind == ERROR_UNREACHABLE && location_is_remote(config->location))
        error_hint(err, "check the network, or pass `--registry NAME` to ask another one alone");
    return fail_while(err,
                      err->kind == ERROR_UNTRUSTED ? "registry `%s` (%s) is not trusted"
                                                   : "could not read registry `%s` (%s)",
                      config->name, config->location);
}

/* Whoever added the registry with `--root` may have started from a later root than the first. */
static bool root_attempt(Fetcher *fetcher, void *root, Error *err)
{
    const char *fingerprint = fetcher->config->fingerprint;
    Trust trust;
    Error ignored;
    if (!trust_start_from_first_root(fetcher, &trust, err))
        return false;
    if (!trust_find_root(fetcher->arena, &trust, fingerprint))
        trust_update(&trust, fetcher, IGNORE_EXPIRY, &ignored);
    const Metadata *found = trust_find_root(fetcher->arena, &trust, fingerprint);
    if (!found)
        return fail_as(err, ERROR_UNTRUSTED, "its root does not have the fingerprint %s",
                       fingerprint);
    *(Bytes *)root = found->bytes;
    return true;
}

/* A registry that only a lock names has no root on disk until it is first asked. */
static bool root_get(Registry *registry, Bytes *root, Error *err)
{
    if (registry->root_path && os_is_file(registry->root_path))
        return os_read_file(registry->arena, registry->root_path, MIB, root, err);
    if (!failover_run(&registry->fetcher, root_attempt, root, err))
        return false;
    Error unsaved;
    if (registry->root_path &&
        os_make_lasting_folders(path_parent(registry->arena, registry->root_path), &unsaved))
        os_replace_file(registry->root_path, *root, &unsaved);
    return true;
}

static bool first_root_load(Registry *registry, Error *err)
{
    Arena *arena = registry->arena;
    Bytes root;
    if (registry_config_is_builtin(&registry->config))
        return trust_start_from_first_root(&registry->fetcher, &registry->trust, err);
    if (!root_get(registry, &root, err))
        return false;
    if (trust_start(arena, root, &registry->trust, err) &&
        text_equal(trust_fingerprint(arena, &registry->trust), registry->config.fingerprint))
        return true;
    error_set(err, ERROR_UNTRUSTED, "`%s` is not the root that has the registry's fingerprint",
              registry->root_path);
    return fail_with_hint(err, "delete that file, and it is fetched again");
}

/* Offline, a fallback on disk may know more than the database does of the URLs before it. */
static void local_fallbacks_read(Registry *registry)
{
    int64_t now = stale_clock(&registry->config);
    Fetcher local = fetcher_of(registry->arena, &registry->config, registry->events, true);
    Error ignored;
    FOR_EACH (Text, fallback, registry->config.fallbacks) {
        Trust trust = registry->trust;
        local.location = *fallback;
        if (!location_is_remote(*fallback) && trust_update(&trust, &local, now, &ignored))
            registry->trust = trust;
    }
    fetcher_close(&local);
}

static bool is_out_of_reach(const Fetcher *fetcher, const char *location)
{
    return fetcher->is_offline && location_is_remote(location);
}

static bool update_attempt(Fetcher *fetcher, void *state, Error *err)
{
    Registry *registry = state;
    Trust *trust = &registry->trust;
    int64_t now = stale_clock(&registry->config);
    bool ok = is_out_of_reach(fetcher, fetcher->location)
                  ? trust_check_offline(trust, fetcher, now, err)
                  : trust_update(trust, fetcher, now, err);
    return ok || stale_hint(registry->arena, &registry->config, trust, err);
}

static bool metadata_update(Registry *registry, Error *err)
{
    if (is_out_of_reach(&registry->fetcher, registry->config.location))
        local_fallbacks_read(registry);
    if (!failover_run(&registry->fetcher, update_attempt, registry, err))
        return false;
    stale_warn(registry->arena, &registry->config, &registry->trust, registry->events);
    return true;
}

static bool refresh_with_db(Registry *registry, TrustDb *db, Error *err)
{
    Trust *trust = &registry->trust;
    bool cannot_fetch = is_out_of_reach(&registry->fetcher, registry->config.location);
    if (!trust_db_load_trust(db, cannot_fetch, trust, err))
        return false;
    if (registry->has_damaged_targets)
        trust->roles[ROLE_TARGETS] = (Metadata){0};
    Trust loaded = *trust;
    Error ignored;
    bool ok = metadata_update(registry, err);
    /* A new root must stick even when what follows it is refused. */
    return trust_db_save_trust(db, &loaded, trust, ok ? err : &ignored) && ok;
}

static bool refresh(Registry *registry, Error *err)
{
    if (!first_root_load(registry, err))
        return false;
    if (!registry->trust_db_path)
        return metadata_update(registry, err);
    TrustDb db;
    if (!trust_db_open(registry->arena, registry->trust_db_path, registry->events, &db, err))
        return false;
    bool ok = refresh_with_db(registry, &db, err);
    trust_db_close(&db);
    return ok;
}

bool registry_refresh(Registry *registry, Error *err)
{
    if (registry->is_refreshed)
        return true;
    if (registry->outage) {
        *err = *registry->outage;
        return registry_fail(registry, err);
    }
    event_emit(registry->events, EVENT_STEP, "Checking registry `%s` at %s", registry->config.name,
               registry->config.location);
    registry->is_refreshed = refresh(registry, err);
    if (!registry->is_refreshed && err->kind == ERROR_UNREACHABLE) {
        Error *outage = ARENA_NEW(registry->arena, Error);
        *outage = *err;
        registry->outage = outage;
    }
    if (registry->trust.saw_duplicate_version)
        event_emit(registry->events, EVENT_WARNING,
                   "registry `%s` has signed two timestamps of one version, as after a restore "
                   "from a backup; the first stands until it publishes again",
                   registry->config.name);
    return registry->is_refreshed || registry_fail(registry, err);
}

/* Without the first root, signatures cannot be checked, and a refresh says so itself. */
static bool db_check(Registry *registry, TrustDb *db, Error *err)
{
    Bytes root;
    Trust trust;
    TufFile unused;
    bool is_intact;
    Error ignored;
    bool has_root = os_read_file(registry->arena, registry->root_path, MIB, &root, &ignored) &&
                    trust_start(registry->arena, root, &trust, &ignored);
    db->events = NULL;
    return sql_check(registry->arena, db->database, err) &&
           (!has_root || trust_db_load_trust(db, true, &trust, err)) &&
           trust_db_load_target(db, CATALOGUE_TARGET, &unused, &is_intact, err);
}

bool registry_check_trust_db(Registry *registry, Error *err)
{
    TrustDb db;
    if (!registry->trust_db_path || !os_is_file(registry->trust_db_path))
        return true;
    if (!trust_db_open(registry->arena, registry->trust_db_path, registry->events, &db, err))
        return false;
    bool ok = db_check(registry, &db, err);
    trust_db_close(&db);
    return ok;
}
