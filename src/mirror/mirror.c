#include "mirror/mirror.h"

#include "format/narrowed.h"
#include "mirror/destination_open.h"
#include "mirror/overwrite.h"
#include "model/name.h"
#include "net/failover.h"
#include "registry/stale.h"

/* ---- The origin's metadata ---- */

static bool origin_verify(Mirror *mirror, Fetcher *origin, Error *err)
{
    Arena *arena = mirror->arena;
    Trust *trust = &mirror->trust;
    mirror->fingerprint = NULL;
    if (!trust_start_from_first_root(origin, trust, err))
        return false;
    const char *fingerprint = trust_fingerprint(arena, trust);
    if (!trust_update(trust, origin, stale_clock(origin->config), err))
        return stale_hint(arena, origin->config, trust, err);
    if (!trust_check_successor(arena, trust, mirror->setup.seen, err))
        return false;
    /* Only the targets tie a later root to the first. */
    const char *named = trust->roles[ROLE_TARGETS].fingerprint;
    if (named && !text_equal(named, fingerprint))
        return fail_as(err, ERROR_UNTRUSTED,
                       "its `1.root.json` is not the one that its targets name");
    mirror->fingerprint = fingerprint;
    return true;
}

static bool fail_in_destination(const Mirror *mirror, Error *err)
{
    if (err->kind != ERROR_UNREACHABLE)
        error_hint(err, "it was left as it is; choose another place, or empty this one");
    return fail_while(err, "will not write to %s", mirror->destination.location);
}

/* A location must verify, and must not be behind the destination. */
static bool origin_attempt(Fetcher *origin, void *state, Error *err)
{
    Mirror *mirror = state;
    return origin_verify(mirror, origin, err) &&
           (!text_equal(mirror->existing_fingerprint, mirror->fingerprint) ||
            overwrite_check_versions(mirror, err));
}

static bool metadata_fetch(Mirror *mirror, Error *err)
{
    const MirrorSetup *setup = &mirror->setup;
    if (!overwrite_read_existing(mirror, err))
        return fail_in_destination(mirror, err);
    if (!failover_run(&mirror->origin, origin_attempt, mirror, err))
        return mirror->fingerprint
                   ? fail_in_destination(mirror, err)
                   : fail_while(err, "could not mirror %s", setup->config->location);
    if (!overwrite_check_identity(mirror, err) ||
        (setup->expected_timestamp.data &&
         !overwrite_check_expected(mirror, setup->expected_timestamp, err)))
        return fail_in_destination(mirror, err);
    if (!setup->config->name)
        stale_warn(mirror->arena, setup->config, &mirror->trust, setup->events);
    return true;
}

/* Some servers answer every path with a page, so what does not parse is no such file. */
static bool narrowed_file_fetch(Mirror *mirror, Fetcher *fetcher, Error *err)
{
    Bytes bytes;
    TextList digests;
    mirror->is_origin_narrowed = false;
    if (!fetch_whole(mirror->arena, fetcher, NARROWED_NAME, INDEX_SIZE_LIMIT, &bytes, err))
        return err->kind == ERROR_NOT_SERVED;
    mirror->is_origin_narrowed = narrowed_parse(mirror->arena, bytes, &digests, err);
    text_list_add_all(mirror->arena, &mirror->origin_archives, digests);
    return true;
}

/* An origin is narrowed only if each of its locations says so. One that does not answer may have
 * everything, and the archive that is then found nowhere gives the error. */
static bool narrowed_files_read(Mirror *mirror, Error *err)
{
    const Fetcher *origin = &mirror->origin;
    Fetcher other = fetcher_of(mirror->arena, origin->config, origin->events, origin->is_offline);
    bool ok = narrowed_file_fetch(mirror, &mirror->origin, err);
    for (size_t i = 0; mirror->is_origin_narrowed && registry_config_location(origin->config, i);
         i++) {
        other.location = registry_config_location(origin->config, i);
        if (i != origin->failover.at)
            narrowed_file_fetch(mirror, &other, err);
    }
    fetcher_close(&other);
    text_list_sort(&mirror->origin_archives);
    return ok;
}

bool mirror_origin_has(const Mirror *mirror, const Build *build)
{
    return !mirror->is_origin_narrowed ||
           text_list_has_sorted(mirror->origin_archives, build->hashes.digest);
}

/* ---- The origin's indexes ---- */

/* Indexes and pages are needed to plan the copy. */
static bool target_load(Worker *worker, MirrorItem *item, Error *err)
{
    const char *name = item->target->name;
    bool is_needed_now = index_is_target(name) || text_starts_with(name, SITE_PREFIX);
    return !is_needed_now || item_load(worker, item, err) ||
           fail_while(err, "could not copy %s", name);
}

static const char *origin_name(const Mirror *mirror)
{
    const RegistryConfig *config = mirror->origin.config;
    return config->name ? config->name : config->location;
}

typedef struct {
    Mirror *mirror;
    const char *package;
} ShardPlaces;

/* From the destination if it has it, else from the origin. */
static bool shard_builds_read(void *state, Arena *arena, const Shard *shard, Builds *builds,
                              Error *err)
{
    const ShardPlaces *places = state;
    Mirror *mirror = places->mirror;
    const char *registry = origin_name(mirror), *package = places->package;
    return (destination_find(&mirror->destination, listed_shard(arena, package, shard).path) &&
            listed_shard_fetch(arena, &mirror->destination.fetcher, registry, package, shard,
                               builds, err)) ||
           listed_shard_fetch(arena, &mirror->origin, registry, package, shard, builds, err);
}

static bool indexes_parse(Mirror *mirror, Error *err)
{
    Arena *arena = mirror->arena;
    FOR_EACH (const MirrorItem, item, mirror->targets) {
        Index index;
        if (!index_is_target(item->target->name))
            continue;
        if (!index_parse_target(arena, item->bytes, origin_name(mirror), item->target->name, &index,
                                err))
            return false;
        ShardPlaces *places = ARENA_NEW(arena, ShardPlaces);
        *places = (ShardPlaces){mirror, index.name};
        index_set_source(&index, (ShardSource){shard_builds_read, places, arena});
        LIST_PUSH(arena, &mirror->indexes, index);
        mirror->build_count += index.builds.count;
        FOR_EACH (const Shard, shard, index.shards)
            mirror->build_count += shard->build_count;
    }
    LIST_SORT_BY(&mirror->indexes, Index, name);
    return true;
}

static bool targets_fetch(Mirror *mirror, Error *err)
{
    FOR_EACH (const TufFile, target, mirror->trust.roles[ROLE_TARGETS].files) {
        const char *problem = name_path_problem(target->name);
        if (problem)
            return fail_as(err, ERROR_UNTRUSTED, "the target `%s` cannot be stored: %s",
                           target->name, problem);
        LIST_PUSH(
            mirror->arena, &mirror->targets,
            (MirrorItem){ITEM_TARGET, tuf_target_path(mirror->arena, target), .target = target});
    }
    worker_pool_start(&mirror->pool, &mirror->origin, &mirror->destination);
    return worker_pool_run(&mirror->pool, target_load, mirror->targets.items, mirror->targets.count,
                           err) &&
           indexes_parse(mirror, err);
}

const Index *mirror_index(const Mirror *mirror, const char *name)
{
    return LIST_SEARCH(mirror->indexes, name);
}

bool mirror_open(Arena *arena, const MirrorSetup *setup, Mirror *mirror, Error *err)
{
    *mirror =
        (Mirror){arena, *setup,
                 .origin = fetcher_of(arena, setup->config, setup->events, setup->is_offline)};
    return destination_open(arena, setup->destination, setup->home, setup->is_dry_run,
                            setup->events, &mirror->destination, err) &&
           metadata_fetch(mirror, err) && narrowed_files_read(mirror, err) &&
           targets_fetch(mirror, err) &&
           (overwrite_check_contents(mirror, err) || fail_in_destination(mirror, err));
}

void mirror_close(Mirror *mirror)
{
    worker_pool_release(&mirror->pool);
    fetcher_close(&mirror->origin);
    destination_close(&mirror->destination);
}
