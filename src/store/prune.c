#include "store/prune.h"

#include "base/path.h"
#include "format/view.h"
#include "store/history.h"
#include "store/pinned_folders.h"
#include "store/recover.h"

/* Where a former store has it too, or NULL. */
static const char *former_copy(const Store *store, const char *folder)
{
    const char *former = store->environment->former_store;
    const char *path = former ? path_join(store->arena, former, folder) : NULL;
    return path && os_is_folder(path) && os_can_write(path_parent(store->arena, path)) ? path
                                                                                       : NULL;
}

static bool package_drop(const Store *store, const char *path, const char *copy, Pruning *pruning,
                         Error *err)
{
    Tally *tally = pruning->tally;
    if (tally)
        tally_add(tally, path);
    if (tally && copy)
        tally_add(tally, copy);
    bool ok = (tally && tally->is_dry_run) ||
              ((!copy || workspace_remove(&store->workspace, copy, err)) &&
               workspace_take(&store->workspace, path, err));
    if (ok)
        LIST_PUSH(store->arena, &pruning->dropped, path_name(path));
    return ok;
}

/* A borrower's folder is known by the package's own. It comes later by name, and goes first. */
bool prune_packages(const Store *store, TextList kept, Pruning *pruning, Error *err)
{
    Arena *arena = store->arena;
    TextList present;
    if (!os_list_folder(arena, store_path(store, PACKAGES_FOLDER), &present, err))
        return false;
    for (size_t i = present.count; i-- > 0;) {
        const char *folder = path_join(arena, PACKAGES_FOLDER, present.items[i]);
        const char *unpacked = view_without_lenders(arena, folder);
        const char *path = store_path(store, folder);
        if (text_list_has(kept, folder) || !os_is_folder(path) ||
            !store_is_package_folder(arena, store_path(store, unpacked)))
            continue;
        const char *copy = former_copy(store, folder);
        /* What a running program holds stays whole, and is met again by the next change. */
        if (os_is_held(path) || (copy && os_is_held(copy)))
            LIST_PUSH(arena, &kept, unpacked);
        else if (!package_drop(store, path, copy, pruning, err))
            return false;
    }
    return true;
}

static bool folders_needed(Store *store, const Pruning *pruning, TextList *kept, Error *err)
{
    Arena *arena = store->arena;
    Builds installed = store->current.builds, earlier;
    if (!history_builds(store, &earlier, err))
        return false;
    FOR_EACH (BuildRef, build, installed)
        TEXT_LIST_ADD(arena, kept, view_package_folder(arena, *build),
                      view_folder_in_use(arena, installed, *build));
    FOR_EACH (BuildRef, build, earlier)
        if (!pruning->can_be_fetched(pruning->state, *build))
            LIST_PUSH(arena, kept, view_package_folder(arena, *build));
    return pinned_folders_add(store, installed, kept, err);
}

static bool prune_read(Store *store, Pruning *pruning, Error *err)
{
    TextList kept = {0};
    return folders_needed(store, pruning, &kept, err) && prune_packages(store, kept, pruning, err);
}

/* A history that lags behind the view is known to be its own only by the folders that it names. */
static bool prune_locked(Store *store, void *pruning, Error *err)
{
    OsPermissions earlier = store_share_permissions(store);
    bool ok = store_read(store->arena, store->environment, &store->current, err) &&
              recover_own_history(store, err) && history_catch_up(store, err) &&
              prune_read(store, pruning, err);
    os_restore_permissions(earlier);
    return ok;
}

bool prune_environment(Arena *arena, const Environment *environment, const Events *events,
                       Pruning *pruning, Error *err)
{
    Store store;
    Pruning trial = *pruning;
    trial.tally = &(Tally){arena, .is_dry_run = true};
    bool is_dry_run = pruning->tally->is_dry_run;
    if (!store_open(arena, environment, events, &store, err))
        return false;
    TextList leftovers = workspaces_list(arena, environment->store);
    FOR_EACH (Text, path, leftovers)
        tally_add(pruning->tally, *path);
    bool ok = prune_read(&store, is_dry_run ? pruning : &trial, err);
    store_close(&store);
    if (!ok || is_dry_run || (leftovers.count == 0 && trial.dropped.count == 0))
        return ok;
    return store_change(&store, prune_locked, pruning, err);
}
