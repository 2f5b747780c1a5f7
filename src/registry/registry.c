#include "registry/registry.h"

#include "net/failover.h"
#include "registry/layout.h"
#include "registry/listed_file.h"
#include "registry/registry_refresh.h"

static bool db_open(Arena *arena, const Registry *registry, TrustDb *db, Error *err)
{
    return trust_db_open(arena, registry->trust_db_path, registry->events, db, err);
}

static bool has_db(const Registry *registry)
{
    return registry->trust_db_path && os_is_file(registry->trust_db_path);
}

/* ---- The list of targets ---- */

static TufFile target_copy(Arena *arena, const char *name, const TufFile *found)
{
    return (TufFile){name, .length = found->length,
                     .sha256 = found->sha256 ? text_copy(arena, found->sha256) : NULL};
}

static bool target_look_up(Registry *registry, const char *name, TufFile *target, Error *err)
{
    if (!registry->trust_db_path) {
        const TufFile *listed = LIST_SEARCH(registry->trust.roles[ROLE_TARGETS].files, name);
        *target = listed ? *listed : (TufFile){0};
        return true;
    }
    Arena scratch = {0};
    TrustDb db;
    TufFile found = {0};
    bool is_intact = true, ok = db_open(&scratch, registry, &db, err);
    if (ok) {
        ok = trust_db_load_target(&db, name, &found, &is_intact, err);
        trust_db_close(&db);
    }
    *target = target_copy(registry->arena, name, &found);
    registry->has_damaged_targets = !is_intact;
    arena_release(&scratch);
    return ok || registry_fail(registry, err);
}

/* A damaged list of targets is fetched again, once. */
bool registry_find_target(Registry *registry, const char *name, TufFile *target, Error *err)
{
    for (int attempt = 0; attempt < 2; attempt++) {
        if (!registry_refresh(registry, err) || !target_look_up(registry, name, target, err))
            return false;
        if (!registry->has_damaged_targets)
            return true;
        registry->is_refreshed = false;
    }
    error_set(err, ERROR_DAMAGED, "the targets in `%s` are damaged", registry->trust_db_path);
    error_hint(err, "run `qpkg doctor --repair`");
    return registry_fail(registry, err);
}

bool registry_find_last_read(Registry *registry, const char *name, TufFile *target)
{
    TrustDb db;
    Error ignored;
    if (!has_db(registry) || !db_open(registry->arena, registry, &db, &ignored))
        return false;
    bool ok = trust_db_load_last_read(&db, name, target, &ignored);
    trust_db_close(&db);
    return ok && target->sha256;
}

bool registry_has(Registry *registry, const char *name, bool *has, Error *err)
{
    TufFile target;
    bool ok = registry_find_target(registry, index_target(registry->arena, name), &target, err);
    *has = ok && target.sha256;
    return ok;
}

/* ---- Saved contents ---- */

bool registry_saved(Arena *arena, Registry *registry, ContentsKey key, Bytes *contents, Error *err)
{
    TrustDb db;
    *contents = (Bytes){0};
    FOR_EACH (const UnsavedContents, row, registry->unsaved)
        if (text_equal(row->key.id, key.id) && text_equal(row->key.form, key.form))
            *contents = row->bytes;
    if (contents->data || !has_db(registry))
        return true;
    if (!db_open(arena, registry, &db, err))
        return false;
    bool ok = trust_db_load_contents(&db, key, contents, err);
    trust_db_close(&db);
    return ok;
}

void registry_save_later(Registry *registry, ContentsKey key, Bytes contents)
{
    Arena *arena = registry->arena;
    if (registry->trust_db_path)
        LIST_PUSH(arena, &registry->unsaved,
                  (UnsavedContents){
                      key, {text_slice(arena, contents.data, contents.size), contents.size}});
}

static bool unsaved_write(Registry *registry, Error *err)
{
    TrustDb db;
    if (!db_open(registry->arena, registry, &db, err))
        return false;
    bool ok = true;
    FOR_EACH (const UnsavedContents, row, registry->unsaved)
        ok = ok && trust_db_save_contents(&db, row->key, row->bytes, err);
    ok = sql_end(db.database, ok, err);
    trust_db_close(&db);
    return ok;
}

void registry_close(Registry *registry)
{
    Error err;
    fetcher_close(&registry->fetcher);
    if (registry->unsaved.count && has_db(registry) && !unsaved_write(registry, &err))
        event_emit(registry->events, EVENT_WARNING,
                   "what was read of registry `%s` is not saved, so `--offline` will lack it: %s",
                   registry->config.name, err.causes[0]);
    registry->unsaved.count = 0;
}

/* ---- Targets ---- */

typedef struct {
    Arena *arena;
    const TufFile *target;
    Bytes *contents;
} TargetFetch;

static bool target_attempt(Fetcher *fetcher, void *state, Error *err)
{
    const TargetFetch *fetch = state;
    return trust_fetch_target(fetch->arena, fetcher, fetch->target, fetch->contents, err);
}

bool registry_fetch_target(Arena *arena, Registry *registry, const TufFile *target, Bytes *contents,
                           Error *err)
{
    return failover_run(&registry->fetcher, target_attempt, &(TargetFetch){arena, target, contents},
                        err);
}

bool registry_target(Registry *registry, const char *name, Bytes *contents, Error *err)
{
    TufFile target;
    *contents = (Bytes){0};
    return registry_find_target(registry, name, &target, err) &&
           (!target.sha256 ||
            registry_fetch_target(registry->arena, registry, &target, contents, err) ||
            registry_fail(registry, err));
}

static bool catalogue_read(Registry *registry, const TufFile *target, Catalogue *catalogue,
                           Error *err)
{
    ContentsKey key = contents_key(target, SERVED_FORM);
    Bytes bytes;
    if (!registry_saved(registry->arena, registry, key, &bytes, err))
        return false;
    if (!bytes.data) {
        if (!registry_fetch_target(registry->arena, registry, target, &bytes, err))
            return false;
        registry_save_later(registry, key, bytes);
    }
    return catalogue_parse(registry->arena, bytes, catalogue, err) ||
           fail_while(err, "could not read `%s`", target->name);
}

bool registry_catalogue(Registry *registry, Catalogue *catalogue, Error *err)
{
    TufFile target;
    *catalogue = (Catalogue){0};
    return registry_find_target(registry, CATALOGUE_TARGET, &target, err) &&
           (!target.sha256 || catalogue_read(registry, &target, catalogue, err) ||
            registry_fail(registry, err));
}

/* ---- Builds ---- */

void registry_mark_build(const Registry *registry, Build *build)
{
    build->registry = registry->config.name;
    build->registry_fingerprint = registry->config.fingerprint;
    build->registry_url = registry->is_from_lock ? registry->config.location : NULL;
}

const Build *registry_own_build(const Registry *registry, const Build *build)
{
    Build *copy = ARENA_NEW(registry->arena, Build);
    *copy = *build;
    registry_mark_build(registry, copy);
    return copy;
}

bool registry_archive_address(Registry *registry, const Build *build, ArchiveAddress *address,
                              Error *err)
{
    *address =
        (ArchiveAddress){&registry->fetcher, layout_archive_path(registry->arena, &build->hashes),
                         build->hashes, build->name, registry->events};
    return listed_chunks_fetch(registry->arena, &registry->fetcher, &address->hashes, err);
}
