/* What needs the lock. */
#include "store/store.h"

#include "base/path.h"
#include "format/view.h"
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
        os_remove(path_in(store, "staging"), err))
        return true;
    os_unlock(&store->lock);
    return false;
}

void store_close(Store *store)
{
    os_discard(path_in(store, "staging"));
    os_discard(path_in(store, "trash"));
    os_unlock(&store->lock);
}

bool store_stage(Store *store, Archive *archive, Error *err)
{
    return stage_unpack(archive, staged_path(store, &archive->manifest.build), err);
}

/* In one step, so that a folder under `packages/` is whole or absent whenever this is killed. */
static bool folder_retire(const Store *store, const char *path, Error *err)
{
    const char *trash;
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

static bool tidy(Store *store, const Generation *goal, Error *err)
{
    Arena *arena = store->arena;
    TextList kept, present;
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

bool store_commit(Store *store, const Generation *goal, Error *err)
{
    Arena *arena = store->arena;
    if (!history_agree(store, err) || !staged_move_in(store, goal->builds, err) ||
        (goal->builds.count && !loader_install(arena, store->environment, err)) ||
        !os_replace_file(path_in(store, VIEW_NAME), view_print(arena, goal), err))
        return false;
    Error untidy;
    if (!tidy(store, goal, &untidy))
        event_emit(store->events, EVENT_WARNING, "the change is made, but tidying up failed: %s",
                   untidy.causes[0]);
    store->current = *goal;
    return true;
}
