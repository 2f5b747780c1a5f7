#include "os/tally.h"

#include "base/path.h"

void tally_add(Tally *tally, const char *path)
{
    OsStamp stamp;
    if (os_stamp(path, &stamp)) {
        LIST_PUSH(tally->arena, &tally->files, stamp);
        return;
    }
    Arena scratch = {0};
    TextList names = os_is_link(&scratch, path) ? (TextList){0} : os_folder_names(&scratch, path);
    FOR_EACH (Text, name, names)
        tally_add(tally, path_join(&scratch, path, *name));
    arena_release(&scratch);
}

bool tally_remove(Tally *tally, const char *path, Error *err)
{
    tally_add(tally, path);
    return tally->is_dry_run || os_remove(path, err);
}

static int files_compare(const void *first, const void *second)
{
    const OsStamp *a = first, *b = second;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

uint64_t tally_size(Tally *tally)
{
    LIST_SORT(&tally->files, files_compare);
    const OsStamp *files = tally->files.items;
    uint64_t total = 0;
    for (size_t start = 0, end = 0; start < tally->files.count; start = end) {
        /* Each removal lowers the count of names that the next look sees. */
        uint64_t names = 0, size = 0;
        for (; end < tally->files.count && !files_compare(&files[start], &files[end]); end++) {
            names = files[end].names > names ? files[end].names : names;
            size += files[end].names == 1 ? files[end].size : 0;
        }
        /* A new file may be given the number of one that has gone. */
        total += names == 1 ? size : end - start >= names ? files[start].size : 0;
    }
    return total;
}
