/* What needs the lock. */
#include "store/store.h"

#include "base/path.h"
#include "format/view.h"
#include "store/assembly.h"
#include "store/history.h"
#include "store/loader.h"
#include "store/stage.h"

static const char *path_in(const Store *store, const char *name)
{
    return path_join(store->arena, store->environment->store, name);
}

static const char *staged_path(const Store *store, const Build *build)
{
    return path_join(store->arena, path_in(store, "staging"),
                     path_name(view_package_folder(store->arena, build)));
}

bool store_open(Arena *arena, const Environment *environment, const Events *events, Store *store,
                Error *err)
{
    *store = (Store){.arena = arena, .environment = environment, .events = events};
    if (!os_make_lasting_folders(environment->store, err) ||
        !os_lock(path_in(store, "lock"), events, &store->lock, err))
        return false;
    if (store_read(arena, environment, &store->current, err) &&
        os_remove(path_in(store, "staging"), err) &&
        os_make_folders(path_in(store, "staging"), err))
        return true;
    os_unlock(&store->lock);
    return false;
}

void store_close(Store *store)
{
    os_confirm_lock(&store->lock);
    os_discard(path_in(store, "trash"));
    if (!store->is_untidy)
        os_discard(path_in(store, "staging"));
    os_unlock(&store->lock);
}

bool store_stage(Store *store, Archive *archive, Error *err)
{
    LIST_PUSH(store->arena, &store->renewed, archive->manifest.build.name);
    return stage_unpack(archive, staged_path(store, &archive->manifest.build), err);
}

/* In one step, so that a folder under `packages/` is whole or absent whenever this is killed. */
static bool folder_retire(const Store *store, const char *path, Error *err)
{
    const char *trash;
    os_confirm_lock(&store->lock);
    return os_look(path).kind == OS_NOTHING ||
           (os_make_unique_folder(store->arena, path_in(store, "trash"), &trash, err) &&
            os_rename(path, path_join(store->arena, trash, "package"), err));
}

static bool staged_move_in(const Store *store, Builds builds, Error *err)
{
    bool ok = os_make_folders(path_in(store, "packages"), err);
    FOR_EACH (BuildRef, build, builds) {
        const char *staged = staged_path(store, *build);
        const char *place = store_package_path(store->arena, store->environment, *build);
        if (ok && os_is_folder(staged))
            ok = folder_retire(store, place, err) && os_rename(staged, place, err);
    }
    return ok && os_flush_folder(path_in(store, "packages"), err) &&
           os_flush_folder(store->environment->store, err);
}

/* Those of `assembled` that lie in `parent`. */
static bool assemblies_move_in(const Store *store, TextList assembled, const char *parent,
                               Error *err)
{
    Arena *arena = store->arena;
    bool ok = true;
    FOR_EACH (Text, folder, assembled)
        if (text_equal(path_parent(arena, *folder), parent))
            ok = ok && os_make_folders(path_in(store, parent), err) &&
                 folder_retire(store, path_in(store, *folder), err) &&
                 os_rename(path_join(arena, path_in(store, "staging"), *folder),
                           path_in(store, *folder), err) &&
                 os_flush_folder(path_in(store, parent), err);
    return ok;
}

static bool folders_check_free(const Store *store, TextList folders, Error *err)
{
    FOR_EACH (Text, folder, folders) {
        if (os_is_held(path_in(store, *folder))) {
            error_set(err, ERROR_OTHER, "a running program is using `%s`", path_in(store, *folder));
            return fail_with_hint(err, "stop it, and run this again; nothing has been changed");
        }
    }
    return true;
}

static bool applications_follow(const Store *store, TextList assembled, TextList left_over,
                                Error *err)
{
    bool ok = assemblies_move_in(store, assembled, APPLICATIONS_FOLDER, err);
    FOR_EACH (Text, folder, left_over)
        ok = ok && folder_retire(store, path_in(store, *folder), err);
    if (ok)
        return true;
    error_hint(err, "run `qpkg doctor --repair`");
    return fail_while(err, "the change is made, but Mix does not see it yet");
}

/* The store of a Mix project lies among its sources. */
static bool git_ignore(const Store *store, Error *err)
{
    const char *path = path_in(store, ".gitignore");
    return !store->environment->mix_project || os_is_file(path) ||
           os_replace_file(path, bytes_of("*\n"), err);
}

/* Even when it fails, the view may be new: its flush comes after its rename. */
static bool view_replace(Store *store, const Generation *goal, Error *err)
{
    os_confirm_lock(&store->lock);
    store->is_untidy = true;
    return os_replace_file(path_in(store, VIEW_NAME), view_print(store->arena, goal), err);
}

static bool tidy(Store *store, const Generation *goal, Error *err)
{
    Arena *arena = store->arena;
    TextList kept, present;
    os_confirm_lock(&store->lock);
    if ((goal->builds.count == 0 && !loader_remove(arena, store->environment, err)) ||
        !history_advance(store, goal, &kept, err) ||
        !os_list_folder(arena, path_in(store, "packages"), &present, err))
        return false;
    FOR_EACH (Text, name, present) {
        const char *folder = path_join(arena, "packages", *name);
        /* What a running program holds stays whole, and is met again by the next change. */
        if (!text_list_has(kept, folder) && !os_is_held(path_in(store, folder)) &&
            !folder_retire(store, path_in(store, folder), err))
            return false;
    }
    return true;
}

bool store_commit(Store *store, const Generation *goal, Bytecode *bytecode, Error *err)
{
    Arena *arena = store->arena;
    TextList assembled = {0};
    TextList left_over = assemblies_left_over(arena, store->environment, goal->builds);
    os_confirm_lock(&store->lock);
    if (!git_ignore(store, err) || !history_agree(store, err) ||
        !staged_move_in(store, goal->builds, err) ||
        !assemblies_stage(store, goal->builds, path_in(store, "staging"), &assembled, err) ||
        !folders_check_free(store, assembled, err) || !folders_check_free(store, left_over, err) ||
        !assemblies_move_in(store, assembled, "packages", err) ||
        (goal->builds.count && !loader_install(arena, store->environment, bytecode, err)) ||
        !view_replace(store, goal, err) || !applications_follow(store, assembled, left_over, err))
        return false;
    Error untidy;
    store->is_untidy = !tidy(store, goal, &untidy);
    if (store->is_untidy)
        event_emit(store->events, EVENT_WARNING, "the change is made, but tidying up failed: %s",
                   untidy.causes[0]);
    store->current = *goal;
    return true;
}
