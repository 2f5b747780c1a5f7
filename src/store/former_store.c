#include "store/former_store.h"

#include "base/path.h"
#include "format/view.h"

/* Goes before the text of its view. Any qpkg that would read on takes it for a later format. */
#define MOVED_LINE "qpkg-view\t2\tthe packages have moved into site-packages\n"

static const char *former_path(Arena *arena, const Environment *environment, const char *name)
{
    return path_join(arena, environment->former_store, name);
}

/* `data` is NULL where it has none. */
static Bytes former_view(Arena *arena, const Environment *environment)
{
    return os_file_contents(arena, former_path(arena, environment, VIEW_NAME), VIEW_SIZE_LIMIT);
}

static bool is_marked(Bytes view)
{
    return view.data && text_starts_with(view.data, MOVED_LINE);
}

const Environment *former_store_find(Arena *arena, const Environment *environment)
{
    if (!environment->former_store || os_is_file(environment->view) ||
        !(os_is_file(former_path(arena, environment, VIEW_NAME)) ||
          os_is_file(former_path(arena, environment, HISTORY_NAME))) ||
        is_marked(former_view(arena, environment)))
        return environment;
    Environment *former = ARENA_NEW(arena, Environment);
    *former = *environment;
    former->store = environment->former_store;
    former->view = former_path(arena, environment, VIEW_NAME);
    former->former_store = NULL;
    former->successor = environment;
    return former;
}

bool former_store_is_live(Arena *arena, const Environment *environment)
{
    if (!environment->former_store)
        return environment->successor != NULL;
    Bytes view = former_view(arena, environment);
    return view.data && (!is_marked(view) || workspaces_exist(arena, environment->former_store));
}

static void losses_warn(const Store *store, Bytes view)
{
    Arena *arena = store->arena;
    const Environment *environment = store->environment;
    Generation former;
    Error ignored;
    if (view_parse(arena, view, &former, &ignored))
        FOR_EACH (BuildRef, build, former.builds)
            if (!builds_find(store->current.builds, (*build)->name))
                event_emit(
                    store->events, EVENT_WARNING,
                    "an older qpkg put %s in `%s`, which is no longer read; install it again",
                    (*build)->name, environment->former_store);
    TextList lasting = TEXT_LIST(LIBRARIES_FOLDER, APPLICATIONS_FOLDER);
    FOR_EACH (Text, name, lasting)
        if (os_folder_names(arena, former_path(arena, environment, *name)).count)
            event_emit(store->events, EVENT_WARNING,
                       "`%s` no longer follows upgrades; have your programs name `%s`",
                       former_path(arena, environment, *name), store_path(store, *name));
}

/* Opening a workspace removes what killed changes left. */
static bool leftovers_remove(Arena *arena, const Environment *environment, Error *err)
{
    Workspace workspace;
    bool ok = workspace_open(arena, environment->former_store, &workspace, err);
    workspace_close(&workspace, false);
    return ok;
}

bool former_store_mark(const Store *store, Error *err)
{
    Arena *arena = store->arena;
    const Environment *environment = store->environment;
    if (!former_store_is_live(arena, environment) || !os_can_write(environment->former_store))
        return true;
    Bytes view = former_view(arena, environment);
    Buffer marked = {.arena = arena};
    if (!leftovers_remove(arena, environment, err))
        return false;
    if (is_marked(view))
        return true;
    buffer_add_text(&marked, MOVED_LINE);
    buffer_add(&marked, view.data, view.size);
    losses_warn(store, view);
    return os_remove(former_path(arena, environment, HISTORY_NAME), err) &&
           os_replace_file(former_path(arena, environment, VIEW_NAME), buffer_bytes(&marked), err);
}
