#include "mirror/mirror.h"

#include "format/narrowed.h"
#include "mirror/overwrite.h"
#include "model/name.h"
#include "net/failover.h"
#include "registry/stale.h"

#include <stdlib.h>
#include <string.h>

/* ---- What the destination holds ---- */

static bool vacancy_check(const Destination *destination, Error *err)
{
    if (destination_find(destination, FIRST_ROOT_PATH))
        return fail_as(err, ERROR_UNTRUSTED,
                       "its `" FIRST_ROOT_PATH
                       "` does not verify, and nothing else shows that it holds this registry");
    FOR_EACH (const RemoteFile, held, destination->files) {
        if (text_starts_with(held->path, "metadata/") ||
            text_starts_with(held->path, "archives/") || text_starts_with(held->path, "targets/") ||
            layout_is_page(held->path))
            return fail(err, "it holds `%s`, but no `" FIRST_ROOT_PATH "`", held->path);
    }
    return true;
}

/* Every run replaces or removes a file of that name. */
static bool held_narrowing_check(Destination *destination, Error *err)
{
    Bytes bytes;
    TextList digests;
    return destination_read(destination->arena, destination, NARROWED_NAME, &bytes, err) &&
           (!destination_find(destination, NARROWED_NAME) ||
            narrowed_parse(destination->arena, bytes, &digests, err) ||
            fail(err, "it holds a `" NARROWED_NAME "` that qpkg did not write"));
}

/* As far as it verifies: a run may have been killed, and damage is there to be mended. */
static bool held_trust_read(Mirror *mirror, Trust *held, const char **fingerprint, Error *err)
{
    Destination *destination = &mirror->destination;
    *fingerprint = NULL;
    if (!destination_find(destination, FIRST_ROOT_PATH))
        return true;
    if (!trust_start_from_first_root(&destination->fetcher, held, err)) {
        *held = (Trust){0};
        return err->kind != ERROR_UNREACHABLE;
    }
    *fingerprint = trust_fingerprint(mirror->arena, held);
    return trust_update(held, &destination->fetcher, IGNORE_EXPIRY, err) ||
           err->kind != ERROR_UNREACHABLE;
}

/* A claim on a bucket adds line ends. */
static bool is_same_timestamp(Arena *arena, Bytes a, Bytes b)
{
    return text_equal(text_trim(arena, text_slice(arena, a.data, a.size)),
                      text_trim(arena, text_slice(arena, b.data, b.size)));
}

/* Where the destination's own roots do not lead to its targets, one of the origin's may. Two
 * registries can share their keys, so the targets must name this one. */
static bool held_trust_recover(Mirror *mirror, Trust *held, Error *err)
{
    const Trust *origin = &mirror->trust;
    Bytes timestamp;
    if (!destination_read(mirror->arena, &mirror->destination, TIMESTAMP_PATH, &timestamp, err))
        return false;
    if (is_same_timestamp(mirror->arena, timestamp, origin->roles[ROLE_TIMESTAMP].bytes))
        *held = *origin;
    size_t count = origin->earlier_roots.count;
    for (size_t i = count + 1; timestamp.size && !held->roles[ROLE_TARGETS].version && i--;) {
        Trust trust = {.roles[ROLE_ROOT] =
                           i < count ? origin->earlier_roots.items[i] : origin->roles[ROLE_ROOT]};
        bool is_verified = trust_update(&trust, &mirror->destination.fetcher, IGNORE_EXPIRY, err);
        if (!is_verified && err->kind == ERROR_UNREACHABLE)
            return false;
        if (is_verified && text_equal(trust.roles[ROLE_TARGETS].fingerprint, mirror->fingerprint))
            *held = trust;
    }
    return true;
}

/* `fingerprint` is that of its first root, or NULL where it has none that verifies. */
static bool identity_check(Mirror *mirror, Trust *held, const char *fingerprint, Error *err)
{
    if (fingerprint && !text_equal(fingerprint, mirror->fingerprint))
        return fail_as(err, ERROR_UNTRUSTED, "it holds another registry, with the fingerprint %s",
                       fingerprint);
    if (held->roles[ROLE_TARGETS].version)
        return true;
    return held_trust_recover(mirror, held, err) &&
           (held->roles[ROLE_ROOT].version ? fork_check_versions(mirror, held, err)
                                           : vacancy_check(&mirror->destination, err));
}

/* The origin's own timestamp is there when this run repeats one that was cut short. */
static bool expectation_check(Mirror *mirror, Bytes expected, Error *err)
{
    Arena *arena = mirror->arena;
    Bytes held;
    if (!destination_read(arena, &mirror->destination, TIMESTAMP_PATH, &held, err))
        return false;
    if (is_same_timestamp(arena, held, expected) ||
        is_same_timestamp(arena, held, mirror->trust.roles[ROLE_TIMESTAMP].bytes))
        return true;
    error_set(err, ERROR_OTHER, "its timestamp is no longer the one that `--expect` names");
    return fail_with_hint(err, "it was left as it is; make the change again on a new copy of it");
}

/* ---- The origin's metadata ---- */

static bool trust_gather(Mirror *mirror, const MirrorSetup *setup, Error *err)
{
    Arena *arena = mirror->arena;
    Trust *trust = &mirror->trust;
    if (!trust_start_from_first_root(&mirror->origin, trust, err))
        return false;
    mirror->fingerprint = trust_fingerprint(arena, trust);
    if (!trust_update(trust, &mirror->origin, stale_clock(setup->config), err)) {
        if (trust->expired)
            stale_hint(arena, setup->config, trust->expired, err);
        return false;
    }
    /* A later root vouches for the first only through the targets. */
    const char *named = trust->roles[ROLE_TARGETS].fingerprint;
    return trust_check_succeeds(arena, trust, setup->seen, err) &&
           (!named || text_equal(named, mirror->fingerprint) ||
            fail_as(err, ERROR_UNTRUSTED,
                    "its `1.root.json` is not the one that its targets name"));
}

static bool fail_in_destination(const Mirror *mirror, Error *err)
{
    if (err->kind != ERROR_UNREACHABLE)
        error_hint(err, "it was left as it is; choose another place, or empty this one");
    return fail_while(err, "will not write to %s", mirror->destination.location);
}

/* From the first of the origin's locations that verifies, and is not behind the destination. */
static bool origin_choose(Mirror *mirror, const MirrorSetup *setup, const Trust *held,
                          const char *held_fingerprint, Error *err)
{
    for (;;) {
        bool is_verified = trust_gather(mirror, setup, err);
        if (is_verified && (!text_equal(held_fingerprint, mirror->fingerprint) ||
                            fork_check_versions(mirror, held, err)))
            return true;
        if (!failover_move_on(&mirror->origin, err))
            return is_verified ? fail_in_destination(mirror, err)
                               : fail_while(err, "could not mirror %s", setup->config->location);
    }
}

static bool metadata_gather(Mirror *mirror, const MirrorSetup *setup, Trust *held, Error *err)
{
    const char *held_fingerprint;
    if (!held_trust_read(mirror, held, &held_fingerprint, err) ||
        !held_narrowing_check(&mirror->destination, err))
        return fail_in_destination(mirror, err);
    if (!origin_choose(mirror, setup, held, held_fingerprint, err))
        return false;
    if (!identity_check(mirror, held, held_fingerprint, err) ||
        (setup->expected_timestamp.data &&
         !expectation_check(mirror, setup->expected_timestamp, err)))
        return fail_in_destination(mirror, err);
    if (!setup->config->name)
        stale_tell(mirror->arena, setup->config, &mirror->trust, setup->events);
    return true;
}

/* Some servers answer every path with a page, so what does not parse is no such file. */
static bool narrowing_add(Mirror *mirror, Fetcher *fetcher, Error *err)
{
    Bytes bytes;
    TextList digests;
    mirror->is_origin_narrowed = false;
    if (!fetch_whole(fetcher, NARROWED_NAME, INDEX_SIZE_LIMIT, &bytes, err))
        return err->kind == ERROR_NOT_SERVED;
    mirror->is_origin_narrowed = narrowed_parse(mirror->arena, bytes, &digests, err);
    FOR_EACH (Text, digest, digests)
        LIST_PUSH(mirror->arena, &mirror->origin_archives, *digest);
    return true;
}

/* An origin is narrowed only if each of its locations says so. One that does not answer may have
 * everything, and the archive that is then found nowhere gives the error. */
static bool narrowing_read(Mirror *mirror, Error *err)
{
    const Fetcher *origin = &mirror->origin;
    Fetcher other = fetcher_of(mirror->arena, origin->config, origin->events, origin->is_offline);
    bool ok = narrowing_add(mirror, &mirror->origin, err);
    for (size_t i = 0; mirror->is_origin_narrowed && registry_config_location(origin->config, i);
         i++) {
        other.location = registry_config_location(origin->config, i);
        if (i != origin->failover.at)
            narrowing_add(mirror, &other, err);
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

static bool is_index(const TufFile *target)
{
    return text_starts_with(target->name, "packages/") && text_ends_with(target->name, ".json");
}

static bool target_load(Hand *hand, void *state, size_t index, Error *err)
{
    Cargo *cargo = &((Mirror *)state)->targets.items[index];
    bool is_needed_now =
        is_index(cargo->target) || text_starts_with(cargo->target->name, SITE_PREFIX);
    return !is_needed_now || cargo_load(hand, cargo, err) ||
           fail_while(err, "could not copy %s", cargo->target->name);
}

static int compare_indexes(const void *a, const void *b)
{
    return strcmp(((const Index *)a)->name, ((const Index *)b)->name);
}

static bool indexes_parse(Mirror *mirror, Error *err)
{
    const RegistryConfig *config = mirror->origin.config;
    FOR_EACH (const Cargo, cargo, mirror->targets) {
        Index index;
        if (!is_index(cargo->target))
            continue;
        if (!index_parse(mirror->arena, cargo->bytes,
                         config->name ? config->name : config->location, &index, err))
            return fail_while(err, "could not read `%s`", cargo->target->name);
        if (!text_equal(index_target(mirror->arena, index.name), cargo->target->name))
            return fail_as(err, ERROR_UNTRUSTED, "`%s` is the index of `%s`", cargo->target->name,
                           index.name);
        LIST_PUSH(mirror->arena, &mirror->indexes, index);
    }
    LIST_SORT(&mirror->indexes, compare_indexes);
    return true;
}

static bool targets_gather(Mirror *mirror, Error *err)
{
    FOR_EACH (const TufFile, target, mirror->trust.roles[ROLE_TARGETS].files) {
        const char *problem = name_path_problem(target->name);
        if (problem)
            return fail_as(err, ERROR_UNTRUSTED, "the target `%s` cannot be stored: %s",
                           target->name, problem);
        LIST_PUSH(
            mirror->arena, &mirror->targets,
            (Cargo){CARGO_TARGET, trust_target_path(mirror->arena, target), .target = target});
    }
    crew_start(&mirror->crew, &mirror->origin, &mirror->destination);
    return crew_run(&mirror->crew, target_load, mirror, mirror->targets.count, err) &&
           indexes_parse(mirror, err);
}

const Index *mirror_index(const Mirror *mirror, const char *name)
{
    return mirror->indexes.count ? bsearch(&(Index){.name = name}, mirror->indexes.items,
                                           mirror->indexes.count, sizeof(Index), compare_indexes)
                                 : NULL;
}

bool mirror_open(Arena *arena, const MirrorSetup *setup, Mirror *mirror, Error *err)
{
    *mirror = (Mirror){
        arena, .origin = fetcher_of(arena, setup->config, setup->events, setup->is_offline)};
    Trust held = {0};
    return destination_open(arena, setup->destination, setup->home, setup->is_dry_run,
                            setup->events, &mirror->destination, err) &&
           metadata_gather(mirror, setup, &held, err) && narrowing_read(mirror, err) &&
           targets_gather(mirror, err) &&
           (fork_check_contents(mirror, &held, err) || fail_in_destination(mirror, err));
}

void mirror_close(Mirror *mirror)
{
    crew_release(&mirror->crew);
    fetcher_close(&mirror->origin);
    destination_close(&mirror->destination);
}
