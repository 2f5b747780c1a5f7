#include "store/inventory.h"

#include "base/path.h"
#include "format/manifest.h"

#include <string.h>

/* The folder's name, and then a path on each line. */
bool inventory_write(Arena *arena, const char *path, const char *name, TextList files, Error *err)
{
    const char *text = text_format(arena, "%s\n%s", name, text_join(arena, files, "\n"));
    return os_create_file(path_join(arena, path, INVENTORY_NAME), bytes_of(text), OS_SHARED, err);
}

/* NULL without one of the folder's own. */
static const char *paths_read(Arena *arena, const char *path)
{
    const char *heading = text_format(arena, "%s\n", path_name(path));
    const char *file = path_join(arena, path, INVENTORY_NAME);
    const char *text = os_file_contents(arena, file, MANIFEST_SIZE_LIMIT).data;
    return text && text_starts_with(text, heading) ? text + strlen(heading) : NULL;
}

bool inventory_is_own(Arena *arena, const char *path)
{
    return paths_read(arena, path) != NULL;
}

static void known_add(Arena *arena, const char *folder, TextList files, TextList *known)
{
    FOR_EACH (Text, file, files) {
        const char *path = path_join(arena, folder, *file);
        for (; strlen(path) > strlen(folder); path = path_parent(arena, path))
            LIST_PUSH(arena, known, path);
    }
}

/* `known` is sorted, and has the folders too. */
static bool folder_check(Arena *arena, const char *folder, TextList known, Error *err)
{
    TextList names;
    if (!os_list_folder(arena, folder, &names, err))
        return false;
    FOR_EACH (Text, name, names) {
        const char *path = path_join(arena, folder, *name);
        if (!text_list_has_sorted(known, path)) {
            error_set(err, ERROR_OTHER, "`%s` would be lost, and qpkg did not write it", path);
            return fail_with_hint(err, "move it away, and run this again");
        }
        if (os_is_folder(path) && !folder_check(arena, path, known, err))
            return false;
    }
    return true;
}

bool inventory_check(Arena *arena, const char *path, TextList expected, Error *err)
{
    const char *listed = paths_read(arena, path);
    TextList known = TEXT_LIST(path_join(arena, path, INVENTORY_NAME));
    known_add(arena, path, expected, &known);
    if (listed)
        known_add(arena, path, text_split(arena, listed, '\n'), &known);
    text_list_sort(&known);
    return folder_check(arena, path, known, err);
}
