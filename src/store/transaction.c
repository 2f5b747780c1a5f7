/* The steps of a change: store_stage for each archive, and then store_commit. */
#include "store/store.h"

#include "base/path.h"
#include "format/view.h"
#include "store/dist_info.h"
#include "store/former_store.h"
#include "store/history.h"
#include "store/linked_folder.h"
#include "store/loader.h"
#include "store/pinned_folders.h"
#include "store/recover.h"
#include "store/unpack.h"

static const char *staged_path(const Store *store, const Build *build)
{
    return workspace_path(&store->workspace, view_package_folder(store->arena, build));
}

bool store_stage(Store *store, Archive *archive, Error *err)
{
    LIST_PUSH(store->arena, &store->rechecked, archive->manifest.build.name);
    OsPermissions earlier = store_share_permissions(store);
    bool ok = unpack_archive(archive, staged_path(store, &archive->manifest.build), err);
    os_restore_permissions(earlier);
    return ok;
}

/* A copy that another change has made whole meanwhile may be in use, and stays. */
static bool staged_move_in(const Store *store, Builds builds, Error *err)
{
    bool ok = os_make_folders(store_path(store, PACKAGES_FOLDER), err);
    FOR_EACH (BuildRef, build, builds) {
        const char *staged = staged_path(store, *build);
        const char *place = store_package_path(store->arena, store->environment, *build);
        Manifest manifest;
        if (ok && os_is_folder(staged) &&
            store_check(store->arena, store->environment, *build, &manifest).count)
            ok = workspace_put_folder(&store->workspace, staged, place, err);
    }
    return ok && os_flush_folder(store_path(store, PACKAGES_FOLDER), err) &&
           os_flush_folder(store->environment->store, err);
}

/* Those in `packages/` go before the view, and the others follow it. */
static bool linked_folders_move_in(const Store *store, TextList linked, bool is_before_view,
                                   Error *err)
{
    bool ok = true;
    FOR_EACH (Text, folder, linked) {
        const char *parent = path_parent(store->arena, *folder);
        if (text_equal(parent, PACKAGES_FOLDER) == is_before_view)
            ok = ok &&
                 workspace_put_folder(&store->workspace, workspace_path(&store->workspace, *folder),
                                      store_path(store, *folder), err) &&
                 os_flush_folder(store_path(store, parent), err);
    }
    return ok;
}

static bool folders_check_free(const Store *store, TextList folders, Error *err)
{
    FOR_EACH (Text, folder, folders) {
        const char *path = store_path(store, *folder);
        if (os_is_held(path)) {
            error_set(err, ERROR_OTHER, "a running program is using `%s`", path);
            return fail_with_hint(err, "stop it, and run this again; nothing has been changed");
        }
    }
    return true;
}

static bool linked_folders_follow(const Store *store, TextList linked, TextList left_over,
                                  Error *err)
{
    bool ok = linked_folders_move_in(store, linked, false, err);
    FOR_EACH (Text, folder, left_over)
        ok = ok && workspace_take(&store->workspace, store_path(store, *folder), err);
    if (ok)
        return true;
    error_hint(err, "run `qpkg doctor --repair`");
    return fail_while(err, "the change is made, but Mix and C programs do not see it yet");
}

/* The store of a Mix project lies among its sources. */
static bool git_ignore(const Store *store, Error *err)
{
    return !store->environment->mix_project || os_is_file(store_path(store, ".gitignore")) ||
           store_put_file(store, store_path(store, ".gitignore"), bytes_of("*\n"), err);
}

/* Even when it fails, the view may be new: its flush comes after its rename. */
static bool view_replace(Store *store, const Generation *goal, Error *err)
{
    const Environment *environment = store->environment;
    os_confirm_lock(&store->lock);
    if (!workspace_put_file(&store->workspace, environment->view,
                            view_print_for(store->arena, environment, goal), err))
        return false;
    store->is_committed = store->needs_cleanup = true;
    return os_flush_folder(path_parent(store->arena, environment->view), err);
}

/* Where a former store has it too, or NULL. */
static const char *former_copy(const Store *store, const char *folder)
{
    const char *former = store->environment->former_store;
    const char *path = former ? path_join(store->arena, former, folder) : NULL;
    return path && os_is_folder(path) && os_can_write(path_parent(store->arena, path)) ? path
                                                                                       : NULL;
}

/* A borrower's folder is known by the package's own. It comes later by name, and goes first. */
static bool unused_packages_remove(const Store *store, TextList kept, Error *err)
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
        else if ((copy && !workspace_remove(&store->workspace, copy, err)) ||
                 !workspace_take(&store->workspace, path, err))
            return false;
    }
    return true;
}

static bool clean_up(Store *store, const Generation *goal, Error *err)
{
    TextList kept;
    return (goal->builds.count || loader_remove(store, err)) && former_store_mark(store, err) &&
           history_advance(store, goal, &kept, err) &&
           pinned_folders_add(store, goal->builds, &kept, err) &&
           unused_packages_remove(store, kept, err);
}

static bool goal_activate(Store *store, const Generation *goal, Error *err)
{
    if (!git_ignore(store, err) || !recover_own_history(store, err) ||
        !history_catch_up(store, err) || !staged_move_in(store, goal->builds, err))
        return false;
    TextList linked = {0}, left_over;
    if (!linked_folders_left_over(store, goal->builds, &left_over, err) ||
        !linked_folders_stage(store, goal->builds, &linked, err) ||
        !folders_check_free(store, linked, err) || !folders_check_free(store, left_over, err) ||
        !linked_folders_move_in(store, linked, true, err) ||
        !dist_infos_install(store, goal->builds, err) ||
        (goal->builds.count && !loader_install(store, err)))
        return false;
    /* The one rename in view_replace is the commit. */
    return view_replace(store, goal, err) && linked_folders_follow(store, linked, left_over, err);
}

static bool activate_and_clean_up(Store *store, const Generation *goal, Error *err)
{
    if (!goal_activate(store, goal, err))
        return false;
    store->needs_cleanup = !clean_up(store, goal, err);
    if (store->needs_cleanup && workspace_is_lost(&store->workspace))
        return false;
    if (store->needs_cleanup)
        event_emit(store->events, EVENT_WARNING, "the change is made, but tidying up failed: %s",
                   err->causes[0]);
    store->current = *goal;
    return true;
}

bool store_commit(Store *store, const Generation *goal, Error *err)
{
    OsPermissions earlier = store_share_permissions(store);
    bool ok = activate_and_clean_up(store, goal, err);
    os_restore_permissions(earlier);
    return ok;
}
