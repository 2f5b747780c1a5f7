#include "net/tar_source.h"

#include <stdlib.h>
#include <string.h>

#define LANDMARK "metadata/timestamp.json"

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const TarMember *)a)->path, ((const TarMember *)b)->path);
}

/* Of two that have one path, the later counts, as in a tar that was appended to. */
static int compare_members(const void *a, const void *b)
{
    uint64_t first = ((const TarMember *)a)->offset, second = ((const TarMember *)b)->offset;
    int order = compare_paths(a, b);
    return order ? order : (first < second) - (first > second);
}

static bool members_take(Arena *arena, Bundle *bundle, Error *err)
{
    TarMembers all;
    if (!tar_index(arena, &bundle->file, &all, err)) {
        error_hint(err, "if it was cut short, copy it again; if it is compressed, unpack it");
        return fail_while(err, "`%s` is not a whole, plain tar", bundle->file.path);
    }
    const char *folder = NULL;
    FOR_EACH (const TarMember, member, all)
        if (text_equal(member->path, LANDMARK) || text_ends_with(member->path, "/" LANDMARK))
            folder = text_slice(arena, member->path, strlen(member->path) - strlen(LANDMARK));
    if (!folder) {
        error_set(err, ERROR_OTHER, "`%s` holds no `" LANDMARK "`", bundle->file.path);
        return fail_with_hint(err, "if it was cut short, copy it again");
    }
    LIST_SORT(&all, compare_members);
    FOR_EACH (const TarMember, member, all)
        if (member->is_unreadable || !text_starts_with(member->path, folder))
            bundle->other_file = member->path;
        else if (member == all.items || compare_paths(member - 1, member))
            LIST_PUSH(
                arena, &bundle->members,
                (TarMember){member->path + strlen(folder), member->offset, .size = member->size});
    return true;
}

bool bundle_open(Arena *arena, const char *path, Bundle *bundle, Error *err)
{
    *bundle = (Bundle){0};
    if (!os_open(path, &bundle->file, err))
        return false;
    if (members_take(arena, bundle, err))
        return true;
    bundle_close(bundle);
    return false;
}

void bundle_close(Bundle *bundle)
{
    os_close(&bundle->file);
}

const TarMember *bundle_find(const Bundle *bundle, const char *path)
{
    return bsearch(&(TarMember){.path = path}, bundle->members.items, bundle->members.count,
                   sizeof(TarMember), compare_paths);
}
