#include "mirror/copy.h"

#include "base/path.h"
#include "format/narrowed.h"
#include "mirror/plan.h"

static bool items_check(MirrorPlan *plan, MirrorReport *report, Error *err)
{
    WorkerPool *pool = &plan->mirror->pool;
    uint64_t size_to_check = 0;
    FOR_EACH (const MirrorItem, item, plan->items) {
        report->size += item_size(item);
        size_to_check += destination_find(pool->destination, item->path) ? item_size(item) : 0;
    }
    worker_pool_show_progress(pool, "Checking", size_to_check);
    if (!worker_pool_run(pool, item_check, plan->items.items, plan->items.count, err))
        return false;
    FOR_EACH (const MirrorItem, item, plan->items) {
        report->files_copied += !item->is_present;
        report->size_copied += item_size_left(item);
    }
    worker_pool_show_progress(pool, "Mirroring", report->size_copied);
    return true;
}

/* Copies `count` items at once, and flushes them before any other follows. */
static bool items_copy(Mirror *mirror, MirrorItem *first, size_t count, TextList *written,
                       Error *err)
{
    const Destination *destination = &mirror->destination;
    TextList paths = {0};
    for (const MirrorItem *item = first; item < first + count; item++) {
        if (item->is_present)
            continue;
        LIST_PUSH(mirror->arena, &paths, item->path);
        LIST_PUSH(mirror->arena, written, item->path);
    }
    bool flushes = destination->kind->flush, ok;
    OsFile disk;
    if (flushes && paths.count > OS_FILES_FLUSHED_SINGLY &&
        os_open_disk(destination->drafts, &disk)) {
        /* Drafts them all, flushes the disk once, and only then puts them in place. */
        ok = worker_pool_run(&mirror->pool, item_draft, first, count, err) &&
             os_flush_disk(&disk, err) &&
             worker_pool_run(&mirror->pool, item_put, first, count, err);
        os_close(&disk);
    } else {
        ok = worker_pool_run(&mirror->pool, item_copy, first, count, err);
    }
    return ok && (!flushes || destination->kind->flush(destination, paths, err));
}

/* Numbered metadata that differs was damaged, or was left by a run that did not get to its
 * timestamp. That run may still be going, and its timestamp would name what this one replaces. */
static bool leftovers_claim(MirrorPlan *plan, Error *err)
{
    Destination *destination = &plan->mirror->destination;
    bool has_leftovers = false;
    FOR_EACH (MirrorItem, item, plan->items) {
        if (has_leftovers && text_equal(item->path, TIMESTAMP_PATH)) {
            item->is_present = false;
            return destination->kind->claim(destination, err);
        }
        has_leftovers =
            has_leftovers || (text_starts_with(item->path, "metadata/") && !item->is_present &&
                              destination_find(destination, item->path));
    }
    return true;
}

static void verified_list(const MirrorPlan *plan, DestinationChanges *changes)
{
    FOR_EACH (const MirrorItem, item, plan->items) {
        const RemoteFile *file = destination_find(&plan->mirror->destination, item->path);
        const char *etag = !item->is_present ? item->etag : file->is_verified ? NULL : file->etag;
        if (etag && item->kind != ITEM_BYTES)
            LIST_PUSH(plan->mirror->arena, &changes->verified,
                      (RemoteFile){item->path, .etag = etag});
    }
}

static bool plan_apply(MirrorPlan *plan, DestinationChanges *changes, Error *err)
{
    Mirror *mirror = plan->mirror;
    Destination *destination = &mirror->destination;
    if (!os_make_folders(destination->drafts, err) ||
        (destination->kind->claim && !leftovers_claim(plan, err)))
        return false;
    for (size_t at = 0, count; at < plan->items.count; at += count) {
        count = at && at < plan->bulk_end ? plan->bulk_end - at : 1;
        if (!items_copy(mirror, &plan->items.items[at], count, &changes->written, err))
            return fail_with_hint(err,
                                  "what was copied is kept, and the next run goes on from there");
    }
    worker_pool_disconnect(&mirror->pool);
    text_list_sort(&changes->written);
    verified_list(plan, changes);
    if (!destination->kind->finish(destination, changes, err))
        return false;
    os_discard(destination->drafts);
    return true;
}

bool mirror_copy(Mirror *mirror, const MirrorSelection *selection, MirrorReport *report, Error *err)
{
    MirrorPlan plan = {mirror, .selection = selection};
    *report = (MirrorReport){0};
    if (selection->prunes && destination_find(&mirror->destination, ORIGINAL_MARK)) {
        error_set(err, ERROR_OTHER, "will not prune %s: it is a publisher's own registry",
                  mirror->destination.location);
        return fail_with_hint(err, "if it is a copy, delete the file `" ORIGINAL_MARK "` in it");
    }
    if (!mirror_plan(&plan, err))
        return false;
    DestinationChanges changes = {.removed = plan.unwanted};
    report->archives = plan.archive_count;
    report->archives_listed = mirror->build_count;
    report->files_pruned = changes.removed.count - text_list_has(changes.removed, NARROWED_NAME);
    if (!items_check(&plan, report, err))
        return false;
    /* New files are as open as the old, or a stricter umask would hide them from the readers. */
    OsPermissions earlier =
        os_permit_like(path_join(mirror->arena, mirror->destination.location, FIRST_ROOT_PATH));
    bool ok = !mirror->destination.is_locked || plan_apply(&plan, &changes, err);
    os_restore_permissions(earlier);
    return ok;
}
