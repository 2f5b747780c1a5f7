#include "store/pinned_folders.h"

#include "base/path.h"
#include "format/view.h"

/* Without the folders that have gone. */
static bool pinned_folders_read(const Store *store, TextList *folders, Error *err)
{
    Bytes bytes;
    *folders = (TextList){0};
    if (!os_read_file(store->arena, store_path(store, PINNED_FOLDERS_NAME), MIB, &bytes, err))
        return err->kind == ERROR_NO_FILE;
    TextList lines = text_split(store->arena, bytes.data, '\n');
    FOR_EACH (Text, line, lines)
        if (os_is_folder(store_path(store, *line)))
            LIST_PUSH(store->arena, folders, *line);
    return true;
}

bool pinned_folders_record(const Store *store, TextList folders, Error *err)
{
    TextList all;
    if (folders.count == 0 && os_is_file(store_path(store, PINNED_FOLDERS_NAME)))
        return true;
    if (!pinned_folders_read(store, &all, err))
        return false;
    FOR_EACH (Text, folder, folders)
        text_list_add_once(store->arena, &all, *folder);
    return store_put_file(store, store_path(store, PINNED_FOLDERS_NAME),
                          bytes_of(text_join(store->arena, all, "\n")), err);
}

bool pinned_folders_add(const Store *store, Builds builds, TextList *folders, Error *err)
{
    Arena *arena = store->arena;
    TextList all;
    if (!pinned_folders_read(store, &all, err))
        return false;
    FOR_EACH (Text, folder, all) {
        const char *unpacked = view_without_lenders(arena, *folder);
        const char *name = view_name_in_folder(arena, path_name(unpacked));
        if (name && builds_find(builds, name)) {
            LIST_PUSH(arena, folders, *folder);
            LIST_PUSH(arena, folders, unpacked);
        }
    }
    return true;
}
