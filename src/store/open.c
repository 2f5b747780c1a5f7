/* Opens the store: takes its lock, and gives a change its workspace. */
#include "store/store.h"

#include "base/path.h"

/* An attempt is lost only to a change that began later, and saw no lease. */
enum { MOST_ATTEMPTS = 50 };

const char *store_path(const Store *store, const char *relative)
{
    return path_join(store->arena, store->environment->store, relative);
}

OsPermissions store_share_permissions(const Store *store)
{
    return os_permit_like(store->environment->view);
}

bool store_put_file(const Store *store, const char *path, Bytes contents, Error *err)
{
    return workspace_put_file(&store->workspace, path, contents, err) &&
           os_flush_folder(path_parent(store->arena, path), err);
}

static bool store_lock(Store *store, bool needs_lease, Error *err)
{
    const char *path = store_path(store, "lock");
    OsPermissions earlier = store_share_permissions(store);
    bool ok = os_make_lasting_folders(store->environment->store, err) &&
              (needs_lease ? os_lock_across_machines(path, store->events, &store->lock, err)
                           : os_lock(path, store->events, &store->lock, err));
    os_restore_permissions(earlier);
    return ok;
}

Store store_make(Arena *arena, const Environment *environment, const Events *events)
{
    return (Store){.arena = arena, .environment = environment, .events = events};
}

void store_release(Store *store)
{
    bytecode_release(&store->bytecode);
}

bool store_open(Arena *arena, const Environment *environment, const Events *events, Store *store,
                Error *err)
{
    *store = store_make(arena, environment, events);
    if (!store_lock(store, false, err))
        return false;
    if (store_read(arena, environment, &store->current, err))
        return true;
    store_close(store);
    return false;
}

void store_close(Store *store)
{
    os_unlock(&store->lock);
}

static bool attempt_locked(Store *store, StoreWork *work, void *state, bool *is_lost, Error *err)
{
    OsPermissions earlier = store_share_permissions(store);
    bool ok = workspace_open(store->arena, store->environment->store, &store->workspace, err);
    os_restore_permissions(earlier);
    store->needs_cleanup = store->workspace.found_others && os_is_file(store->environment->view);
    ok = ok && work(store, state, err);
    *is_lost = workspace_is_lost(&store->workspace);
    workspace_close(&store->workspace, store->needs_cleanup && !*is_lost);
    return ok;
}

bool store_change(Store *store, StoreWork *work, void *state, Error *err)
{
    for (int attempts = 0; attempts < MOST_ATTEMPTS; attempts++) {
        bool is_lost;
        if (!store_lock(store, attempts > 0, err))
            return false;
        bool ok = attempt_locked(store, work, state, &is_lost, err);
        store_close(store);
        if (ok || !is_lost)
            return ok;
    }
    error_set(err, ERROR_OTHER, "other processes keep changing `%s`", store->environment->store);
    return fail_with_hint(err, "run the command again when they have finished");
}
