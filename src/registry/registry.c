#include "registry/registry.h"

#include "base/path.h"
#include "format/packed.h"
#include "net/failover.h"
#include "registry/stale.h"
#include "registry/trust_db.h"

const char *registry_archive_path(Arena *arena, const ArchiveHashes *hashes)
{
    return text_format(arena, "archives/%s.qpkg", hashes->digest);
}

static bool fail_in(const Registry *registry, Error *err)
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
static bool root_find(Registry *registry, Bytes *root, Error *err)
{
    Trust trust;
    if (!trust_start_from_first_root(&registry->fetcher, &trust, err))
        return false;
    Error ignored;
    if (!trust_find_root(registry->arena, &trust, registry->config.fingerprint))
        trust_update(&trust, &registry->fetcher, IGNORE_EXPIRY, &ignored);
    const Metadata *found = trust_find_root(registry->arena, &trust, registry->config.fingerprint);
    if (found)
        *root = found->bytes;
    return found || fail_as(err, ERROR_UNTRUSTED, "its root does not have the fingerprint %s",
                            registry->config.fingerprint);
}

/* A registry that only a lock names has no root on disk until it is first asked. */
static bool root_get(Registry *registry, Bytes *root, Error *err)
{
    if (registry->root_path && os_is_file(registry->root_path))
        return os_read_file(registry->arena, registry->root_path, MIB, root, err);
    failover_rewind(&registry->fetcher);
    while (!root_find(registry, root, err))
        if (!failover_move_on(&registry->fetcher, err))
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
    if (!registry->config.fingerprint)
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

/* Offline, a fallback on disk may know more than is remembered of the URLs before it. */
static void local_fallbacks_consult(Registry *registry, int64_t now)
{
    Fetcher local = fetcher_of(registry->arena, &registry->config, registry->events, true);
    Error told_later;
    FOR_EACH (Text, fallback, registry->config.fallbacks) {
        Trust trust = registry->trust;
        local.location = *fallback;
        if (!location_is_remote(*fallback) && trust_update(&trust, &local, now, &told_later))
            registry->trust = trust;
    }
    fetcher_close(&local);
}

static bool trust_advance(Registry *registry, Error *err)
{
    Trust *trust = &registry->trust;
    Fetcher *fetcher = &registry->fetcher;
    int64_t now = stale_clock(&registry->config);
    if (fetcher->is_offline && location_is_remote(registry->config.location))
        local_fallbacks_consult(registry, now);
    failover_rewind(fetcher);
    while (!(fetcher->is_offline && location_is_remote(fetcher->location)
                 ? trust_check_held
                 : trust_update)(trust, fetcher, now, err)) {
        if (trust->expired)
            stale_hint(registry->arena, &registry->config, trust->expired, err);
        if (!failover_move_on(fetcher, err))
            return false;
    }
    stale_tell(registry->arena, &registry->config, trust, registry->events);
    return true;
}

static bool refresh_remembered(Registry *registry, TrustDb *db, Error *err)
{
    Trust *trust = &registry->trust;
    bool cannot_fetch =
        registry->fetcher.is_offline && location_is_remote(registry->config.location);
    if (!trust_db_load_trust(db, cannot_fetch, trust, err))
        return false;
    if (registry->has_damaged_targets)
        trust->roles[ROLE_TARGETS] = (Metadata){0};
    Trust recalled = *trust;
    Error ignored;
    bool ok = trust_advance(registry, err);
    /* A new root must stick even when what follows it is refused. */
    return trust_db_save_trust(db, &recalled, trust, ok ? err : &ignored) && ok;
}

static bool refresh(Registry *registry, Error *err)
{
    if (!first_root_load(registry, err))
        return false;
    if (!registry->trust_db_path)
        return trust_advance(registry, err);
    TrustDb db;
    if (!trust_db_open(registry->arena, registry->trust_db_path, registry->events, &db, err))
        return false;
    bool ok = refresh_remembered(registry, &db, err);
    trust_db_close(&db);
    return ok;
}

bool registry_refresh(Registry *registry, Error *err)
{
    if (registry->is_refreshed)
        return true;
    event_emit(registry->events, EVENT_STEP, "Checking registry `%s` at %s", registry->config.name,
               registry->config.location);
    registry->is_refreshed = refresh(registry, err);
    if (registry->trust.saw_duplicate_version)
        event_emit(registry->events, EVENT_WARNING,
                   "registry `%s` has signed two timestamps of one version, as after a restore "
                   "from a backup; the first stands until it publishes again",
                   registry->config.name);
    return registry->is_refreshed || fail_in(registry, err);
}

/* Without the first root, signatures cannot be checked, and a refresh says so itself. */
static bool memory_examine(Registry *registry, TrustDb *db, Error *err)
{
    Bytes root;
    Trust trust;
    TufFile unused;
    bool is_sound;
    Error ignored;
    bool has_root = os_read_file(registry->arena, registry->root_path, MIB, &root, &ignored) &&
                    trust_start(registry->arena, root, &trust, &ignored);
    db->events = NULL;
    return sql_check(registry->arena, db->database, err) &&
           (!has_root || trust_db_load_trust(db, true, &trust, err)) &&
           trust_db_load_target(db, CATALOGUE_TARGET, &unused, &is_sound, err);
}

bool registry_check_trust_db(Registry *registry, Error *err)
{
    TrustDb db;
    if (!registry->trust_db_path || !os_is_file(registry->trust_db_path))
        return true;
    if (!trust_db_open(registry->arena, registry->trust_db_path, registry->events, &db, err))
        return false;
    bool ok = memory_examine(registry, &db, err);
    trust_db_close(&db);
    return ok;
}

/* A target that the registry has. */
typedef struct {
    Registry *registry;
    TrustDb *db; /* NULL where nothing is remembered */
    TufFile file;
} Target;

typedef bool TargetUse(const Target *target, void *result, Error *err);

static bool remembered_use(Target *target, const char *name, TargetUse *use, void *result,
                           Error *err)
{
    bool is_sound;
    if (!trust_db_load_target(target->db, name, &target->file, &is_sound, err))
        return false;
    target->registry->has_damaged_targets = !is_sound;
    return !target->file.sha256 || use(target, result, err);
}

static bool target_use(Registry *registry, const char *name, TargetUse *use, void *result,
                       Error *err)
{
    if (!registry->trust_db_path) {
        const TufFile *listed = tuf_files_find(registry->trust.roles[ROLE_TARGETS].files, name);
        return !listed || use(&(Target){registry, NULL, *listed}, result, err);
    }
    TrustDb db;
    Target target = {registry, &db, {0}};
    if (!trust_db_open(registry->arena, registry->trust_db_path, registry->events, &db, err))
        return false;
    bool ok = sql_begin(db.database, err) &&
              sql_end(db.database, remembered_use(&target, name, use, result, err), err);
    trust_db_close(&db);
    return ok;
}

/* Leaves `result` alone when there is no such target. */
static bool target_visit(Registry *registry, const char *name, TargetUse *use, void *result,
                         Error *err)
{
    for (int attempt = 0; attempt < 2; attempt++) {
        if (!registry_refresh(registry, err))
            return false;
        if (!target_use(registry, name, use, result, err))
            return fail_in(registry, err);
        if (!registry->has_damaged_targets)
            return true;
        registry->is_refreshed = false;
    }
    error_set(err, ERROR_DAMAGED, "the targets in `%s` are damaged", registry->trust_db_path);
    error_hint(err, "run `qpkg doctor --repair`");
    return fail_in(registry, err);
}

static bool form_recall(const Target *target, const char *form, Bytes *contents, Error *err)
{
    *contents = (Bytes){0};
    return !target->db || trust_db_load_contents(target->db, &target->file, form, contents, err);
}

static bool contents_fetch(const Target *target, Bytes *contents, Error *err)
{
    Fetcher *fetcher = &target->registry->fetcher;
    failover_rewind(fetcher);
    while (!trust_fetch_target(fetcher, &target->file, contents, err))
        if (!failover_move_on(fetcher, err))
            return false;
    return true;
}

static bool contents_get(const Target *target, Bytes *contents, Error *err)
{
    if (!form_recall(target, SERVED_FORM, contents, err))
        return false;
    return contents->data || (contents_fetch(target, contents, err) &&
                              (!target->db || trust_db_save_contents(target->db, &target->file,
                                                                     SERVED_FORM, *contents, err)));
}

static bool contents_take(const Target *target, void *contents, Error *err)
{
    return contents_fetch(target, contents, err);
}

bool registry_target(Registry *registry, const char *name, Bytes *contents, Error *err)
{
    *contents = (Bytes){0};
    return target_visit(registry, name, contents_take, contents, err);
}

static bool presence_take(const Target *target, void *has, Error *err)
{
    (void)target;
    (void)err;
    return *(bool *)has = true;
}

bool registry_has(Registry *registry, const char *name, bool *has, Error *err)
{
    *has = false;
    return target_visit(registry, index_target(registry->arena, name), presence_take, has, err);
}

static bool index_take(const Target *target, void *result, Error *err)
{
    Arena *arena = target->registry->arena;
    const char *registry = target->registry->config.name;
    Index *index = result;
    Bytes bytes;
    if (!form_recall(target, PACKED_FORM, &bytes, err))
        return false;
    if (!bytes.data || !index_unpack(arena, bytes, registry, index)) {
        if (!contents_get(target, &bytes, err))
            return false;
        if (!index_parse(arena, bytes, registry, index, err))
            return fail_while(err, "could not read `%s`", target->file.name);
        if (target->db && !trust_db_save_contents(target->db, &target->file, PACKED_FORM,
                                                  index_pack(arena, index), err))
            return false;
    }
    return text_equal(index_target(arena, index->name), target->file.name) ||
           fail_as(err, ERROR_UNTRUSTED, "`%s` is the index of `%s`", target->file.name,
                   index->name);
}

const Build *registry_own_build(const Registry *registry, const Build *build)
{
    Build *copy = ARENA_NEW(registry->arena, Build);
    *copy = *build;
    copy->registry = registry->config.name;
    copy->registry_fingerprint = registry->config.fingerprint;
    copy->registry_url = registry->is_from_lock ? registry->config.location : NULL;
    return copy;
}

bool registry_index(Registry *registry, const char *name, Index *index, Error *err)
{
    *index = (Index){0};
    if (!target_visit(registry, index_target(registry->arena, name), index_take, index, err))
        return false;
    FOR_EACH (BuildRef, build, index->builds)
        *build = registry_own_build(registry, *build);
    return true;
}

static bool last_index_read(Registry *registry, TrustDb *db, const char *name, Index *index)
{
    Arena *arena = registry->arena;
    TufFile file;
    Bytes bytes;
    Error ignored;
    if (!trust_db_load_last_read(db, index_target(arena, name), &file, &ignored) || !file.sha256)
        return false;
    if (trust_db_load_contents(db, &file, PACKED_FORM, &bytes, &ignored) && bytes.data)
        return index_unpack(arena, bytes, registry->config.name, index);
    return trust_db_load_contents(db, &file, SERVED_FORM, &bytes, &ignored) && bytes.data &&
           index_parse(arena, bytes, registry->config.name, index, &ignored);
}

bool registry_cached_index(Registry *registry, const char *name, Index *index)
{
    TrustDb db;
    Error ignored;
    if (!registry->trust_db_path || !os_is_file(registry->trust_db_path) ||
        !trust_db_open(registry->arena, registry->trust_db_path, registry->events, &db, &ignored))
        return false;
    bool is_read = last_index_read(registry, &db, name, index);
    trust_db_close(&db);
    return is_read;
}

static bool catalogue_take(const Target *target, void *catalogue, Error *err)
{
    Bytes bytes;
    return contents_get(target, &bytes, err) &&
           (catalogue_parse(target->registry->arena, bytes, catalogue, err) ||
            fail_while(err, "could not read `%s`", target->file.name));
}

bool registry_catalogue(Registry *registry, Catalogue *catalogue, Error *err)
{
    *catalogue = (Catalogue){0};
    return target_visit(registry, CATALOGUE_TARGET, catalogue_take, catalogue, err);
}

ArchiveAddress registry_archive_address(Registry *registry, const Build *build)
{
    return (ArchiveAddress){&registry->fetcher,
                            registry_archive_path(registry->arena, &build->hashes), build->hashes,
                            build->name, registry->events};
}
