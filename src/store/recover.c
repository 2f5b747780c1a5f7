#include "store/recover.h"

#include "base/path.h"
#include "format/view.h"
#include "store/history.h"

bool recover_is_view_sound(Arena *arena, const Environment *environment, const Generation *current)
{
    return current->number == 0 ||
           bytes_equal(os_file_contents(arena, environment->view, VIEW_SIZE_LIMIT),
                       view_print_for(arena, environment, current));
}

bool recover_keep_copy(Arena *arena, const char *path, Error *err)
{
    const char *copy = text_format(arena, "%s.damaged", path);
    for (int number = 2; os_look(copy).kind != OS_NOTHING; number++)
        copy = text_format(arena, "%s.damaged-%d", path, number);
    return !os_is_file(path) || os_copy_file(path, copy, err);
}

static bool file_set_aside(const Store *store, const char *path, Error *err)
{
    return !os_is_file(path) || (recover_keep_copy(store->arena, path, err) &&
                                 workspace_take(&store->workspace, path, err));
}

static bool history_repair(Store *store, Error *err)
{
    const char *path = history_path(store);
    if (!os_is_file(path) || history_check(store, err))
        return true;
    if (err->kind != ERROR_DAMAGED || !file_set_aside(store, path, err))
        return false;
    event_emit(store->events, EVENT_NOTE,
               "the history was damaged, so `qpkg rollback` cannot go back past this state");
    return true;
}

bool recover_own_history(Store *store, Error *err)
{
    bool is_foreign;
    if (!history_is_foreign(store, &is_foreign, err))
        return false;
    if (is_foreign)
        event_emit(store->events, EVENT_NOTE, FOREIGN_HISTORY_NOTE);
    return !is_foreign || file_set_aside(store, history_path(store), err);
}

static bool view_replace(Store *store, bool is_state_lost, Error *err)
{
    const char *path = store->environment->view;
    if (is_state_lost && !history_latest(store, &store->current, err))
        return false;
    if (store->current.number && is_state_lost)
        event_emit(store->events, EVENT_NOTE,
                   "the view is made again from the history's last state");
    if (store->current.number)
        return recover_keep_copy(store->arena, path, err) &&
               store_put_file(store, path,
                              view_print_for(store->arena, store->environment, &store->current),
                              err);
    event_emit(store->events, EVENT_WARNING,
               "the view was damaged, and there is no history: install your packages again");
    return file_set_aside(store, history_path(store), err) && file_set_aside(store, path, err);
}

static bool recover_locked(Store *store, void *state, Error *err)
{
    (void)state;
    Arena *arena = store->arena;
    if (store_has_moved(store->environment))
        return true;
    bool is_read = store_read(arena, store->environment, &store->current, err);
    if (!is_read && err->kind != ERROR_DAMAGED)
        return false;
    /* The view may be what is missing. */
    OsPermissions earlier = os_permit_like(history_path(store));
    bool ok = history_repair(store, err) &&
              ((is_read && recover_is_view_sound(arena, store->environment, &store->current)) ||
               view_replace(store, !is_read, err));
    os_restore_permissions(earlier);
    return ok;
}

bool recover_store(Arena *arena, const Environment *environment, const Events *events, Error *err)
{
    Store store = store_make(arena, environment, events);
    bool ok = !(os_is_folder(environment->store) || os_is_file(environment->view)) ||
              store_change(&store, recover_locked, NULL, err);
    store_release(&store);
    return ok;
}
