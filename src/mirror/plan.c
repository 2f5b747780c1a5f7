#include "mirror/plan.h"

#include "format/narrowed.h"
#include "mirror/prune.h"
#include "mirror/staying.h"
#include "publish/page.h"
#include "publish/served_folder.h"

#include <string.h>

static void item_add(MirrorPlan *plan, MirrorItem item, bool is_available)
{
    if (is_available)
        LIST_PUSH(plan->mirror->arena, &plan->items, item);
    LIST_PUSH(plan->mirror->arena, &plan->kept, item.path);
}

static void bytes_add(MirrorPlan *plan, const char *path, Bytes bytes)
{
    item_add(plan, (MirrorItem){ITEM_BYTES, path, .bytes = bytes}, true);
}

static void metadata_add(MirrorPlan *plan, const Metadata *metadata)
{
    bytes_add(plan, role_file_path(plan->mirror->arena, metadata->role, metadata->version),
              metadata->bytes);
}

static void listed_add(MirrorPlan *plan, ListedFile file, bool is_available)
{
    item_add(plan, (MirrorItem){ITEM_LISTED, file.path, .listed = file}, is_available);
}

static void shards_add(MirrorPlan *plan, const char *package, Shards shards)
{
    FOR_EACH (const Shard, shard, shards)
        listed_add(plan, listed_shard(plan->mirror->arena, package, shard), true);
}

static int compare_digests(const void *a, const void *b)
{
    return strcmp((*(const BuildRef *)a)->hashes.digest, (*(const BuildRef *)b)->hashes.digest);
}

/* Gives the digests of those that are copied, sorted. */
static TextList archives_add(MirrorPlan *plan)
{
    Mirror *mirror = plan->mirror;
    Builds builds = plan->selection->builds;
    TextList copied = {0};
    size_t lacking = 0;
    LIST_SORT(&builds, compare_digests);
    FOR_EACH (BuildRef, each, builds) {
        const ArchiveHashes *hashes = &(*each)->hashes;
        if (each > builds.items && compare_digests(each - 1, each) == 0)
            continue;
        const char *path = layout_archive_path(mirror->arena, hashes);
        bool is_available = !plan->selection->is_lenient || mirror_origin_has(mirror, *each);
        item_add(plan, (MirrorItem){ITEM_ARCHIVE, path, .build = *each}, is_available);
        item_add(plan,
                 (MirrorItem){ITEM_SIGNATURE,
                              text_format(mirror->arena, "%s" SIGNATURE_SUFFIX, path),
                              .build = *each},
                 is_available && hashes->signature_digest);
        if (hashes->chunks_digest)
            listed_add(plan, listed_chunks(mirror->arena, hashes), is_available);
        if (is_available)
            LIST_PUSH(mirror->arena, &copied, hashes->digest);
        lacking += !is_available;
    }
    if (lacking)
        event_emit(mirror->origin.events, EVENT_WARNING,
                   "%s says that it is a narrowed mirror, and lacks %zu of the %zu archives",
                   mirror->origin.location, lacking, lacking + copied.count);
    return copied;
}

/* True when none is left out. */
static bool targets_add(MirrorPlan *plan)
{
    const Mirror *mirror = plan->mirror;
    bool is_whole = true;
    FOR_EACH (const MirrorItem, item, mirror->targets) {
        bool is_source = text_starts_with(item->target->name, "sources/");
        bool is_available =
            !is_source || (plan->selection->is_whole && !mirror->is_origin_narrowed);
        if (!is_source || plan->selection->is_whole)
            item_add(plan, *item, is_available);
        is_whole =
            is_whole && (is_available || (!plan->selection->prunes &&
                                          destination_find(&mirror->destination, item->path)));
    }
    FOR_EACH (const Index, index, mirror->indexes) {
        shards_add(plan, index->name, index->shards);
        shards_add(plan, index->name, index->retired);
    }
    return is_whole;
}

/* Compares it with the pages that the destination has as targets, since it may be an older one. */
static bool page_find_damage(Destination *destination, const char *page, Bytes shown,
                             bool *is_damaged, Error *err)
{
    const char *pattern = text_format(destination->arena, "targets/" SITE_PREFIX "*.%s", page);
    FOR_EACH (const RemoteFile, file, destination->files) {
        Bytes written;
        if (*is_damaged || file->size != shown.size || !text_matches(file->path, pattern))
            continue;
        if (!destination_read(destination->arena, destination, file->path, &written, err))
            return false;
        *is_damaged = page_is_damaged(shown, written);
    }
    return true;
}

/* No other name is taken, since a web server may give it a meaning. */
static bool page_add(MirrorPlan *plan, const MirrorItem *target, Error *err)
{
    Arena *arena = plan->mirror->arena;
    Destination *destination = &plan->mirror->destination;
    const char *page = target->target->name + strlen(SITE_PREFIX);
    Bytes shown;
    if (!layout_is_page(page))
        return true;
    if (!destination_read(arena, destination, page, &shown, err))
        return false;
    bool is_ours = !destination_find(destination, page) || bytes_equal(shown, target->bytes) ||
                   destination_find(destination, layout_page_target(arena, page, shown)) ||
                   page_is_falsified(shown.data, plan->mirror->fingerprint) ||
                   page_is_damaged(shown, target->bytes);
    if (!is_ours && !page_find_damage(destination, page, shown, &is_ours, err))
        return false;
    if (is_ours)
        bytes_add(plan, page, target->bytes);
    else
        served_folder_warn_kept_page(destination->events, destination->location, page);
    return true;
}

/* Adds the digests of those that stay from earlier runs to `present`. */
static bool staying_add(MirrorPlan *plan, TextList *present, Error *err)
{
    StayingArchives staying;
    text_list_sort(&plan->kept);
    if (!staying_find(plan->mirror, *present, plan->selection->prunes ? &plan->kept : NULL,
                      &staying, err))
        return false;
    FOR_EACH (const MirrorItem, item, staying.items)
        item_add(plan, *item, true);
    text_list_add_all(plan->mirror->arena, present, staying.digests);
    return true;
}

static bool unwanted_list(MirrorPlan *plan, Error *err)
{
    TextList prunable = {0};
    if (plan->selection->prunes && !prune_list_candidates(plan->mirror, &prunable, err))
        return false;
    FOR_EACH (const RemoteFile, file, plan->mirror->destination.files)
        if (!text_list_has_sorted(plan->kept, file->path) &&
            (text_equal(file->path, NARROWED_NAME) || text_list_has_sorted(prunable, file->path)))
            LIST_PUSH(plan->mirror->arena, &plan->unwanted, file->path);
    return true;
}

bool mirror_plan(MirrorPlan *plan, Error *err)
{
    const Trust *trust = &plan->mirror->trust;
    const Metadata *root = &trust->roles[ROLE_ROOT];
    size_t rotations = trust->earlier_roots.count;
    metadata_add(plan, rotations ? &trust->earlier_roots.items[0] : root);
    TextList present = archives_add(plan);
    plan->archive_count = present.count;
    bool has_all_targets = targets_add(plan);
    if (!staying_add(plan, &present, err))
        return false;
    plan->bulk_end = plan->items.count;
    metadata_add(plan, &trust->roles[ROLE_TARGETS]);
    metadata_add(plan, &trust->roles[ROLE_SNAPSHOT]);
    /* A mirror that will lack anything says so. */
    if (present.count < plan->mirror->build_count || !has_all_targets)
        bytes_add(plan, NARROWED_NAME, narrowed_print(plan->mirror->arena, present));
    metadata_add(plan, &trust->roles[ROLE_TIMESTAMP]);
    for (size_t i = 1; i <= rotations; i++)
        metadata_add(plan, i < rotations ? &trust->earlier_roots.items[i] : root);
    FOR_EACH (const MirrorItem, item, plan->mirror->targets)
        if (text_starts_with(item->target->name, SITE_PREFIX) && !page_add(plan, item, err))
            return false;
    text_list_sort(&plan->kept);
    return unwanted_list(plan, err);
}
