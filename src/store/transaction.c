/* The steps of a change: store_stage for each archive, and then store_commit. */
#include "store/store.h"

#include "base/path.h"
#include "format/view.h"
#include "store/cache_sweep.h"
#include "store/dist_info.h"
#include "store/former_store.h"
#include "store/history.h"
#include "store/linked_folder.h"
#include "store/loader.h"
#include "store/pinned_folders.h"
#include "store/prune.h"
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

/* Where the environment's own copy is damaged, the cached one may be the very same file. */
bool store_stage_cached(Store *store, const Build *build, bool *is_cached, Error *err)
{
    bool is_repair = os_is_folder(store_package_path(store->arena, store->environment, build));
    PackageFolder cached;
    *is_cached = package_cache_open(store->cache, build,
                                    is_repair ? CHECK_ALL_FILES : CHECK_CHANGED_FILES, &cached);
    if (!*is_cached)
        return true;
    LIST_PUSH(store->arena, &store->rechecked, build->name);
    OsPermissions earlier = store_share_permissions(store);
    bool ok = package_cache_take(store->cache, &cached, staged_path(store, build), is_cached, err);
    os_restore_permissions(earlier);
    return ok;
}

void store_cache_staged(const Store *store, const Archive *archive)
{
    package_cache_add(store->cache, archive, staged_path(store, &archive->manifest.build));
}

bool store_unstage(const Store *store, const Build *build, Error *err)
{
    return os_remove(staged_path(store, build), err);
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

static bool clean_up(Store *store, const Generation *goal, Error *err)
{
    TextList kept;
    Pruning pruning = {0};
    bool ok = (goal->builds.count || loader_remove(store, err)) && former_store_mark(store, err) &&
              history_advance(store, goal, &kept, err) &&
              pinned_folders_add(store, goal->builds, &kept, err) &&
              prune_packages(store, kept, &pruning, err);
    if (ok && store->cache)
        cache_sweep(store->cache, pruning.dropped);
    return ok;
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
    package_cache_restamp(store->cache, goal->builds);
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
