#include "store/recover.h"

#include "base/path.h"
#include "format/view.h"
#include "store/history.h"

bool recover_is_view_sound(Arena *arena, const Environment *environment, const Generation *current)
{
    Bytes bytes;
    Error ignored;
    return current->number == 0 ||
           (os_read_file(arena, path_join(arena, environment->store, VIEW_NAME), VIEW_SIZE_LIMIT,
                         &bytes, &ignored) &&
            bytes_equal(bytes, view_print(arena, current)));
}

static bool copy_keep(const Store *store, const char *path, Error *err)
{
    const char *copy = text_format(store->arena, "%s.damaged", path);
    return !os_is_file(path) || (os_remove(copy, err) && os_copy_file(path, copy, err));
}

static bool history_mend(Store *store, Error *err)
{
    const char *path = history_path(store);
    if (!os_is_file(path) || history_check(store, err))
        return true;
    if (err->kind != ERROR_DAMAGED || !copy_keep(store, path, err) || !os_remove(path, err))
        return false;
    event_emit(store->events, EVENT_NOTE,
               "the history was damaged, so `qpkg rollback` cannot go back past this state");
    return true;
}

static bool view_replace(Store *store, const char *path, bool is_state_lost, Error *err)
{
    if (!copy_keep(store, path, err) ||
        (is_state_lost && !history_latest(store, &store->current, err)))
        return false;
    if (store->current.number && is_state_lost)
        event_emit(store->events, EVENT_NOTE,
                   "the view is made again from the history's last state");
    if (store->current.number)
        return os_replace_file(path, view_print(store->arena, &store->current), err);
    event_emit(store->events, EVENT_WARNING,
               "the view was damaged, and there is no history: install your packages again");
    return os_remove(history_path(store), err) && os_remove(path, err);
}

static bool recover_locked(Store *store, Error *err)
{
    Arena *arena = store->arena;
    bool is_read = store_read(arena, store->environment, &store->current, err);
    if ((!is_read && err->kind != ERROR_DAMAGED) || !history_mend(store, err))
        return false;
    return (is_read && recover_is_view_sound(arena, store->environment, &store->current)) ||
           view_replace(store, path_join(arena, store->environment->store, VIEW_NAME), !is_read,
                        err);
}

bool recover_store(Arena *arena, const Environment *environment, const Events *events, Error *err)
{
    Store store = {.arena = arena, .environment = environment, .events = events};
    if (!os_is_folder(environment->store))
        return true;
    if (!os_lock(path_join(arena, environment->store, "lock"), events, &store.lock, err))
        return false;
    bool ok = recover_locked(&store, err);
    os_unlock(&store.lock);
    return ok;
}
