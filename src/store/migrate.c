#include "store/migrate.h"

#include "base/path.h"
#include "format/view.h"
#include "store/history.h"
#include "store/pinned_folders.h"

/* A file that fewer users may read than the store is copied, which opens it to them. */
static bool tree_share(const Store *former, const char *from, const char *to, Error *err)
{
    Arena *arena = former->arena;
    TextList names;
    if (os_is_file(from))
        return (!os_has_fewer_readers(from, former->environment->store) &&
                os_share_file(from, to)) ||
               os_copy_file(from, to, err);
    if (!os_is_folder(from) || os_is_link(arena, from) ||
        text_equal(path_name(from), "__pycache__"))
        return true;
    if (!os_make_folders(to, err) || !os_list_folder(arena, from, &names, err))
        return false;
    FOR_EACH (Text, name, names)
        if (!tree_share(former, path_join(arena, from, *name), path_join(arena, to, *name), err))
            return false;
    return os_flush_folder(to, err);
}

static bool packages_share(const Store *former, const Store *store, Error *err)
{
    Arena *arena = store->arena;
    TextList names;
    if (!os_list_folder(arena, store_path(former, PACKAGES_FOLDER), &names, err) ||
        !os_make_lasting_folders(store_path(store, PACKAGES_FOLDER), err))
        return false;
    FOR_EACH (Text, name, names) {
        const char *folder = path_join(arena, PACKAGES_FOLDER, *name);
        const char *from = store_path(former, folder);
        const char *prepared = workspace_path(&store->workspace, folder);
        if (os_is_folder(from) &&
            store_is_package_folder(arena, view_without_lenders(arena, from)) &&
            !(tree_share(former, os_real_path(arena, from), prepared, err) &&
              workspace_put_folder(&store->workspace, prepared, store_path(store, folder), err)))
            return false;
    }
    return os_flush_folder(store_path(store, PACKAGES_FOLDER), err);
}

static bool record_copy(const Store *former, const Store *store, const char *name,
                        const char *suffix, Error *err)
{
    const char *copy = text_format(store->arena, "%s%s", store_path(store, name), suffix);
    Bytes contents;
    if (!os_map_file(store_path(former, name), &contents, err))
        return err->kind == ERROR_NO_FILE;
    bool ok = store_put_file(store, copy, contents, err);
    os_unmap_file(contents);
    return ok;
}

/* Only where it lies can a history be told from that of a copy made of hard links. */
static bool history_copy(Store *former, const Store *store, Error *err)
{
    bool is_foreign;
    if (!history_is_foreign(former, &is_foreign, err))
        return false;
    if (is_foreign)
        event_emit(store->events, EVENT_NOTE, FOREIGN_HISTORY_NOTE);
    return record_copy(former, store, HISTORY_NAME, is_foreign ? ".damaged" : "", err);
}

/* The view goes before the loader, which a commit would replace first: the new loader no longer
 * points to the old view. */
static bool move_in(Store *store, void *state, Error *err)
{
    Store *former = state;
    const Environment *environment = store->environment;
    Error ignored;
    if (os_is_file(environment->view))
        return true;
    if (!packages_share(former, store, err) || !history_copy(former, store, err) ||
        !record_copy(former, store, PINNED_FOLDERS_NAME, "", err))
        return false;
    store->current = former->current;
    store->needs_cleanup = true;
    if (!store_put_file(store, environment->view,
                        view_print_for(store->arena, environment, &store->current), err))
        return false;
    event_emit(store->events, EVENT_NOTE,
               "the packages have moved from `%s` into site-packages; a running Python must "
               "restart to see any change",
               former->environment->store);
    /* Where this fails, as for a damaged package, the change that follows mends or reports it. */
    store_commit(store, &store->current, &ignored);
    return true;
}

static bool move_out(Store *former, Error *err)
{
    Store store = store_make(former->arena, former->environment->successor, former->events);
    OsPermissions earlier = os_permit_like(former->environment->store);
    bool ok = store_change(&store, move_in, former, err);
    os_restore_permissions(earlier);
    store_release(&store);
    return ok;
}

/* The former store's lock keeps qpkg 0.1 out meanwhile. */
bool migrate_store(Arena *arena, const Environment *environment, const Events *events, Error *err)
{
    Store former;
    if (!store_open(arena, environment, events, &former, err))
        return false;
    bool ok = former.current.number == 0 || move_out(&former, err);
    store_close(&former);
    return ok || fail_while(err, "could not move the packages of `%s`", environment->store);
}
