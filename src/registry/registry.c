#include "registry/registry.h"

#include "format/packed.h"
#include "net/failover.h"
#include "registry/layout.h"
#include "registry/registry_refresh.h"
#include "registry/trust_db.h"

/* A target that is being looked up. It holds the trust database open, in a transaction. */
typedef struct {
    Registry *registry;
    TrustDb db;     /* zeroed for a registry that has none */
    TufFile file;   /* `sha256` is NULL when the registry has no such target */
    Bytes contents; /* in the form that was last loaded or fetched */
} Target;

/* Commits if `ok`, and gives whether all went well. */
static bool target_close(Target *target, bool ok, Error *err)
{
    if (target->db.database) {
        ok = sql_end(target->db.database, ok, err);
        trust_db_close(&target->db);
    }
    return ok || registry_fail(target->registry, err);
}

static bool target_find(Registry *registry, const char *name, Target *target, Error *err)
{
    *target = (Target){.registry = registry};
    if (!registry->trust_db_path) {
        const TufFile *listed = LIST_SEARCH(registry->trust.roles[ROLE_TARGETS].files, name);
        target->file = listed ? *listed : (TufFile){0};
        return true;
    }
    TrustDb *db = &target->db;
    bool is_intact;
    if (!trust_db_open(registry->arena, registry->trust_db_path, registry->events, db, err))
        return registry_fail(registry, err);
    if (!sql_begin(db->database, err) ||
        !trust_db_load_target(db, name, &target->file, &is_intact, err))
        return target_close(target, false, err);
    registry->has_damaged_targets = !is_intact;
    return true;
}

/* A damaged list of targets is fetched again, once. */
static bool target_open(Registry *registry, const char *name, Target *target, Error *err)
{
    for (int attempt = 0; attempt < 2; attempt++) {
        if (!registry_refresh(registry, err) || !target_find(registry, name, target, err))
            return false;
        if (!registry->has_damaged_targets)
            return true;
        if (!target_close(target, true, err))
            return false;
        registry->is_refreshed = false;
    }
    error_set(err, ERROR_DAMAGED, "the targets in `%s` are damaged", registry->trust_db_path);
    error_hint(err, "run `qpkg doctor --repair`");
    return registry_fail(registry, err);
}

static bool contents_load(Target *target, const char *form, Error *err)
{
    return !target->db.database ||
           trust_db_load_contents(&target->db, &target->file, form, &target->contents, err);
}

static bool contents_attempt(Fetcher *fetcher, void *state, Error *err)
{
    Target *target = state;
    return trust_fetch_target(fetcher->arena, fetcher, &target->file, &target->contents, err);
}

static bool contents_load_or_fetch(Target *target, Error *err)
{
    if (!contents_load(target, SERVED_FORM, err))
        return false;
    if (target->contents.data)
        return true;
    return failover_run(&target->registry->fetcher, contents_attempt, target, err) &&
           (!target->db.database ||
            trust_db_save_contents(&target->db, &target->file, SERVED_FORM, target->contents, err));
}

bool registry_target(Registry *registry, const char *name, Bytes *contents, Error *err)
{
    Target target;
    if (!target_open(registry, name, &target, err))
        return false;
    bool ok =
        !target.file.sha256 || failover_run(&registry->fetcher, contents_attempt, &target, err);
    *contents = target.contents;
    return target_close(&target, ok, err);
}

bool registry_has(Registry *registry, const char *name, bool *has, Error *err)
{
    Target target;
    *has = false;
    if (!target_open(registry, index_target(registry->arena, name), &target, err))
        return false;
    *has = target.file.sha256 != NULL;
    return target_close(&target, true, err);
}

static bool index_read(Target *target, Index *index, Error *err)
{
    Arena *arena = target->registry->arena;
    const char *registry = target->registry->config.name;
    if (!contents_load(target, PACKED_FORM, err))
        return false;
    if (target->contents.data && index_unpack(arena, target->contents, registry, index))
        return index_check_name(arena, index, target->file.name, err);
    return contents_load_or_fetch(target, err) &&
           index_parse_target(arena, target->contents, registry, target->file.name, index, err) &&
           (!target->db.database || trust_db_save_contents(&target->db, &target->file, PACKED_FORM,
                                                           index_pack(arena, index), err));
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
    Target target;
    *index = (Index){0};
    if (!target_open(registry, index_target(registry->arena, name), &target, err) ||
        !target_close(&target, !target.file.sha256 || index_read(&target, index, err), err))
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

static bool catalogue_read(Target *target, Catalogue *catalogue, Error *err)
{
    return contents_load_or_fetch(target, err) &&
           (catalogue_parse(target->registry->arena, target->contents, catalogue, err) ||
            fail_while(err, "could not read `%s`", target->file.name));
}

bool registry_catalogue(Registry *registry, Catalogue *catalogue, Error *err)
{
    Target target;
    *catalogue = (Catalogue){0};
    return target_open(registry, CATALOGUE_TARGET, &target, err) &&
           target_close(&target, !target.file.sha256 || catalogue_read(&target, catalogue, err),
                        err);
}

ArchiveAddress registry_archive_address(Registry *registry, const Build *build)
{
    return (ArchiveAddress){&registry->fetcher,
                            layout_archive_path(registry->arena, &build->hashes), build->hashes,
                            build->name, registry->events};
}
