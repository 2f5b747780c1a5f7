/* Lists the files that a mirror is to have, and carries them there in an order in which a reader
 * always finds a whole registry: the old one until the timestamp is replaced, and then the new. */
#include "mirror/mirror.h"

#include "base/path.h"
#include "format/narrowed.h"
#include "mirror/prune.h"
#include "publish/page.h"
#include "publish/served_folder.h"
#include "registry/registry.h"
#include "registry/signed_file.h"

#include <string.h>

typedef struct {
    Mirror *mirror;
    const MirrorSelection *selection;
    /* The first root, which claims the place; then the bulk, in any order; then from `ending` on
     * one by one: the timestamp, and after it what only the winner of a race may write. */
    Load load;
    size_t ending;
    TextList kept; /* the paths that pruning leaves; sorted */
} Delivery;

/* ---- Listing ---- */

static void cargo_add(Delivery *delivery, Cargo cargo, bool is_to_be_had)
{
    if (is_to_be_had)
        LIST_PUSH(delivery->mirror->arena, &delivery->load, cargo);
    LIST_PUSH(delivery->mirror->arena, &delivery->kept, cargo.path);
}

static void bytes_add(Delivery *delivery, const char *path, Bytes bytes)
{
    cargo_add(delivery, (Cargo){CARGO_BYTES, path, .bytes = bytes}, true);
}

static void metadata_add(Delivery *delivery, const Metadata *metadata)
{
    Arena *arena = delivery->mirror->arena;
    bytes_add(
        delivery,
        path_join(arena, "metadata", role_file_name(arena, metadata->role, metadata->version)),
        metadata->bytes);
}

static int compare_digests(const void *a, const void *b)
{
    return strcmp((*(const BuildRef *)a)->hashes.digest, (*(const BuildRef *)b)->hashes.digest);
}

/* Gives the digests of those that are carried, sorted. */
static TextList archives_add(Delivery *delivery)
{
    Mirror *mirror = delivery->mirror;
    Builds builds = delivery->selection->builds;
    TextList carried = {0};
    size_t lacking = 0;
    LIST_SORT(&builds, compare_digests);
    FOR_EACH (BuildRef, each, builds) {
        const ArchiveHashes *hashes = &(*each)->hashes;
        if (each > builds.items && compare_digests(each - 1, each) == 0)
            continue;
        const char *path = registry_archive_path(mirror->arena, hashes);
        bool is_to_be_had = !delivery->selection->is_lenient || mirror_origin_has(mirror, *each);
        cargo_add(delivery, (Cargo){CARGO_ARCHIVE, path, .build = *each}, is_to_be_had);
        cargo_add(delivery,
                  (Cargo){CARGO_SIGNATURE, text_format(mirror->arena, "%s" SIGNATURE_SUFFIX, path),
                          .build = *each},
                  is_to_be_had && hashes->signature_digest);
        if (is_to_be_had)
            LIST_PUSH(mirror->arena, &carried, hashes->digest);
        lacking += !is_to_be_had;
    }
    if (lacking)
        event_emit(mirror->origin.events, EVENT_WARNING,
                   "%s says that it is a narrowed mirror, and lacks %zu of the %zu archives",
                   mirror->origin.location, lacking, lacking + carried.count);
    return carried;
}

/* True when none is left out. */
static bool targets_add(Delivery *delivery)
{
    const Mirror *mirror = delivery->mirror;
    bool is_whole = true;
    FOR_EACH (const Cargo, cargo, mirror->targets) {
        bool is_source = text_starts_with(cargo->target->name, "sources/");
        bool is_to_be_had =
            !is_source || (delivery->selection->is_whole && !mirror->is_origin_narrowed);
        if (!is_source || delivery->selection->is_whole)
            cargo_add(delivery, *cargo, is_to_be_had);
        is_whole =
            is_whole && (is_to_be_had || (!delivery->selection->prunes &&
                                          destination_find(&mirror->destination, cargo->path)));
    }
    return is_whole;
}

/* Compares it with the pages that the destination has as targets, since it may be an older one. */
static bool page_find_damage(Destination *destination, const char *page, Bytes shown,
                             bool *is_damaged, Error *err)
{
    const char *pattern = text_format(destination->arena, "targets/" SITE_PREFIX "*.%s", page);
    FOR_EACH (const RemoteFile, held, destination->files) {
        Bytes written;
        if (*is_damaged || held->size != shown.size || !text_matches(held->path, pattern))
            continue;
        if (!destination_read(destination->arena, destination, held->path, &written, err))
            return false;
        *is_damaged = page_is_damaged(shown, written);
    }
    return true;
}

/* No other name is taken, since a web server may give it a meaning. */
static bool page_add(Delivery *delivery, const Cargo *target, Error *err)
{
    Arena *arena = delivery->mirror->arena;
    Destination *destination = &delivery->mirror->destination;
    const char *page = target->target->name + strlen(SITE_PREFIX);
    Bytes shown;
    if (!layout_is_page(page))
        return true;
    if (!destination_read(arena, destination, page, &shown, err))
        return false;
    bool is_ours = !destination_find(destination, page) || bytes_equal(shown, target->bytes) ||
                   destination_find(destination, layout_page_target(arena, page, shown)) ||
                   page_is_falsified(shown.data, delivery->mirror->fingerprint) ||
                   page_is_damaged(shown, target->bytes);
    if (!is_ours && !page_find_damage(destination, page, shown, &is_ours, err))
        return false;
    if (is_ours)
        bytes_add(delivery, page, target->bytes);
    else
        served_folder_tell_kept_page(destination->events, destination->location, page);
    return true;
}

static void narrowing_add(Delivery *delivery, TextList carried, bool has_all_targets,
                          MirrorReport *report)
{
    const Mirror *mirror = delivery->mirror;
    TextList present = {0};
    text_list_sort(&delivery->kept);
    FOR_EACH (const Index, index, mirror->indexes) {
        FOR_EACH (BuildRef, build, index->builds) {
            const char *path = registry_archive_path(mirror->arena, &(*build)->hashes);
            bool stays =
                destination_find(&mirror->destination, path) &&
                (!delivery->selection->prunes || text_list_has_sorted(delivery->kept, path));
            if (stays || text_list_has_sorted(carried, (*build)->hashes.digest))
                LIST_PUSH(mirror->arena, &present, (*build)->hashes.digest);
        }
        report->archives_listed += index->builds.count;
    }
    if (present.count < report->archives_listed || !has_all_targets)
        bytes_add(delivery, NARROWED_NAME, narrowed_print(mirror->arena, present));
}

static bool load_list(Delivery *delivery, MirrorReport *report, Error *err)
{
    const Trust *trust = &delivery->mirror->trust;
    const Metadata *root = &trust->roles[ROLE_ROOT];
    size_t rotations = trust->earlier_roots.count;
    metadata_add(delivery, rotations ? &trust->earlier_roots.items[0] : root);
    TextList carried = archives_add(delivery);
    bool has_all_targets = targets_add(delivery);
    delivery->ending = delivery->load.count;
    metadata_add(delivery, &trust->roles[ROLE_TARGETS]);
    metadata_add(delivery, &trust->roles[ROLE_SNAPSHOT]);
    narrowing_add(delivery, carried, has_all_targets, report);
    metadata_add(delivery, &trust->roles[ROLE_TIMESTAMP]);
    for (size_t i = 1; i <= rotations; i++)
        metadata_add(delivery, i < rotations ? &trust->earlier_roots.items[i] : root);
    FOR_EACH (const Cargo, cargo, delivery->mirror->targets)
        if (text_starts_with(cargo->target->name, SITE_PREFIX) && !page_add(delivery, cargo, err))
            return false;
    text_list_sort(&delivery->kept);
    report->archives = carried.count;
    return true;
}

static bool unwanted_list(const Delivery *delivery, TextList *unwanted, Error *err)
{
    TextList prunable = {0};
    if (delivery->selection->prunes && !pruning_candidates(delivery->mirror, &prunable, err))
        return false;
    FOR_EACH (const RemoteFile, held, delivery->mirror->destination.files)
        if (!text_list_has_sorted(delivery->kept, held->path) &&
            (text_equal(held->path, NARROWED_NAME) || text_list_has_sorted(prunable, held->path)))
            LIST_PUSH(delivery->mirror->arena, unwanted, held->path);
    return true;
}

/* ---- Carrying ---- */

static bool survey_task(Hand *hand, void *cargoes, size_t index, Error *err)
{
    return cargo_survey(hand, (Cargo *)cargoes + index, err);
}

typedef struct {
    Cargo *cargoes;
    CargoSteps steps;
} Haul;

static bool carry_task(Hand *hand, void *state, size_t index, Error *err)
{
    const Haul *haul = state;
    return cargo_carry(hand, &haul->cargoes[index], haul->steps, err);
}

static bool load_survey(Delivery *delivery, MirrorReport *report, Error *err)
{
    Crew *crew = &delivery->mirror->crew;
    uint64_t size_held = 0;
    FOR_EACH (const Cargo, cargo, delivery->load) {
        report->size += cargo_size(cargo);
        size_held += destination_find(crew->destination, cargo->path) ? cargo_size(cargo) : 0;
    }
    crew_expect(crew, "Checking", size_held);
    if (!crew_run(crew, survey_task, delivery->load.items, delivery->load.count, err))
        return false;
    FOR_EACH (const Cargo, cargo, delivery->load) {
        report->files_copied += !cargo->is_held;
        report->size_copied += cargo_size_left(cargo);
    }
    crew_expect(crew, "Mirroring", report->size_copied);
    return true;
}

/* Drafts them all, flushes `disk` once, and only then hands them over. */
static bool heap_carry(Crew *crew, Cargo *first, size_t count, OsFile *disk, Error *err)
{
    return crew_run(crew, carry_task, &(Haul){first, {.drafts = true}}, count, err) &&
           os_flush_disk(disk, err) &&
           crew_run(crew, carry_task, &(Haul){first, {.hands_over = true}}, count, err);
}

/* Carries `count` cargoes at once, and settles them before any other follows. */
static bool stage_carry(Mirror *mirror, Cargo *first, size_t count, TextList *written, Error *err)
{
    const Destination *destination = &mirror->destination;
    TextList paths = {0};
    for (const Cargo *cargo = first; cargo < first + count; cargo++) {
        if (cargo->is_held)
            continue;
        LIST_PUSH(mirror->arena, &paths, cargo->path);
        LIST_PUSH(mirror->arena, written, cargo->path);
    }
    /* Where there is nothing to settle, the draft is copied once more, and a rerun verifies it. */
    bool settles = destination->kind->settle, ok;
    OsFile disk;
    if (settles && paths.count > OS_FILES_FLUSHED_SINGLY &&
        os_open_disk(destination->drafts, &disk)) {
        ok = heap_carry(&mirror->crew, first, count, &disk, err);
        os_close(&disk);
    } else {
        Haul haul = {first, {.drafts = true, .flushes = settles, .hands_over = true}};
        ok = crew_run(&mirror->crew, carry_task, &haul, count, err);
    }
    return ok && (!settles || destination->kind->settle(destination, paths, err));
}

/* Numbered metadata that differs was damaged, or was left by a run that did not get to its
 * timestamp. That run may still be going, and its timestamp would name what this one replaces. */
static bool leftovers_claim(Delivery *delivery, Error *err)
{
    Destination *destination = &delivery->mirror->destination;
    bool has_leftovers = false;
    FOR_EACH (Cargo, cargo, delivery->load) {
        if (has_leftovers && text_equal(cargo->path, TIMESTAMP_PATH)) {
            cargo->is_held = false;
            return destination->kind->claim(destination, err);
        }
        has_leftovers =
            has_leftovers || (text_starts_with(cargo->path, "metadata/") && !cargo->is_held &&
                              destination_find(destination, cargo->path));
    }
    return true;
}

static void verified_list(const Delivery *delivery, DestinationChanges *changes)
{
    FOR_EACH (const Cargo, cargo, delivery->load) {
        const RemoteFile *held = destination_find(&delivery->mirror->destination, cargo->path);
        const char *etag = !cargo->is_held ? cargo->etag : held->is_verified ? NULL : held->etag;
        if (etag && cargo->kind != CARGO_BYTES)
            LIST_PUSH(delivery->mirror->arena, &changes->verified,
                      (RemoteFile){cargo->path, .etag = etag});
    }
}

static bool load_carry(Delivery *delivery, DestinationChanges *changes, Error *err)
{
    Mirror *mirror = delivery->mirror;
    Destination *destination = &mirror->destination;
    if (!os_make_folders(destination->drafts, err) ||
        (destination->kind->claim && !leftovers_claim(delivery, err)))
        return false;
    for (size_t at = 0, count; at < delivery->load.count; at += count) {
        count = at && at < delivery->ending ? delivery->ending - at : 1;
        if (!stage_carry(mirror, &delivery->load.items[at], count, &changes->written, err))
            return fail_with_hint(err,
                                  "what was copied is kept, and the next run goes on from there");
    }
    crew_dismiss(&mirror->crew);
    text_list_sort(&changes->written);
    verified_list(delivery, changes);
    if (!destination->kind->finish(destination, changes, err))
        return false;
    os_discard(destination->drafts);
    return true;
}

bool mirror_copy(Mirror *mirror, const MirrorSelection *selection, MirrorReport *report, Error *err)
{
    Delivery delivery = {mirror, .selection = selection};
    *report = (MirrorReport){0};
    if (selection->prunes && destination_find(&mirror->destination, ORIGINAL_MARK)) {
        error_set(err, ERROR_OTHER, "will not prune %s: it is a publisher's own registry",
                  mirror->destination.location);
        return fail_with_hint(err, "if it is a copy, delete the file `" ORIGINAL_MARK "` in it");
    }
    DestinationChanges changes = {0};
    if (!load_list(&delivery, report, err) || !unwanted_list(&delivery, &changes.removed, err))
        return false;
    report->files_pruned = changes.removed.count - text_list_has(changes.removed, NARROWED_NAME);
    if (!load_survey(&delivery, report, err))
        return false;
    /* New files are as open as the old, or a stricter umask would hide them from the readers. */
    OsPermissions earlier =
        os_permit_like(path_join(mirror->arena, mirror->destination.location, FIRST_ROOT_PATH));
    bool ok = !mirror->destination.is_locked || load_carry(&delivery, &changes, err);
    os_restore_permissions(earlier);
    return ok;
}
