#include "store/readers.h"

#include "base/path.h"
#include "format/view.h"
#include "store/loader.h"

static void packages_add(Arena *arena, const char *store, TextList *paths)
{
    const char *parent = path_join(arena, store, PACKAGES_FOLDER);
    TextList names = os_folder_names(arena, parent);
    FOR_EACH (Text, name, names) {
        const char *path = path_join(arena, parent, *name);
        if (store_is_package_folder(arena, view_without_lenders(arena, path)))
            LIST_PUSH(arena, paths, path);
    }
}

static void applications_add(Arena *arena, const Environment *environment, TextList *paths)
{
    const char *parent = path_join(arena, environment->store, APPLICATIONS_FOLDER);
    Generation current;
    Error ignored;
    if (!store_read(arena, environment, &current, &ignored))
        return;
    FOR_EACH (BuildRef, build, current.builds)
        FOR_EACH (Text, name, (*build)->provides.applications)
            LIST_PUSH(arena, paths, path_join(arena, parent, *name));
}

TextList readers_find_restricted(Arena *arena, const Environment *environment)
{
    static const char *const names[] = {HISTORY_NAME, PACKAGES_FOLDER, APPLICATIONS_FOLDER};
    TextList paths = loader_paths(arena, environment), restricted = {0};
    LIST_PUSH(arena, &paths, environment->view);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        LIST_PUSH(arena, &paths, path_join(arena, environment->store, names[i]));
    packages_add(arena, environment->store, &paths);
    applications_add(arena, environment, &paths);
    FOR_EACH (Text, path, paths)
        if (os_has_fewer_readers(*path, environment->store))
            LIST_PUSH(arena, &restricted, *path);
    return restricted;
}

bool readers_restore(Arena *arena, const Environment *environment, Error *err)
{
    const char *store = environment->store;
    TextList restricted = readers_find_restricted(arena, environment);
    FOR_EACH (Text, path, restricted) {
        /* The store's own folders may hold a user's files. */
        bool is_deep = !text_equal(*path, path_join(arena, store, path_name(*path)));
        if (!os_add_readers(*path, store, is_deep, err))
            return false;
    }
    return true;
}
