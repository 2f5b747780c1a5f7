#include "net/tar_source.h"

#include <string.h>

#define TIMESTAMP_NAME "metadata/timestamp.json"

/* Of two that have one path, the later counts, as in a tar that was appended to. */
static int compare_members(const void *a, const void *b)
{
    uint64_t first = ((const TarMember *)a)->offset, second = ((const TarMember *)b)->offset;
    int order = texts_compare(a, b);
    return order ? order : (first < second) - (first > second);
}

static bool members_take(Arena *arena, TarSource *tar, Error *err)
{
    TarMembers all;
    if (!tar_index(arena, &tar->file, &all, err)) {
        error_hint(err, "if it was cut short, copy it again; if it is compressed, unpack it");
        return fail_while(err, "`%s` is not a whole, plain tar", tar->file.path);
    }
    const char *folder = NULL;
    FOR_EACH (const TarMember, member, all)
        if (text_equal(member->path, TIMESTAMP_NAME) ||
            text_ends_with(member->path, "/" TIMESTAMP_NAME))
            folder = text_slice(arena, member->path, strlen(member->path) - strlen(TIMESTAMP_NAME));
    if (!folder) {
        error_set(err, ERROR_OTHER, "`%s` holds no `" TIMESTAMP_NAME "`", tar->file.path);
        return fail_with_hint(err, "if it was cut short, copy it again");
    }
    LIST_SORT(&all, compare_members);
    FOR_EACH (const TarMember, member, all)
        if (member->is_unreadable || !text_starts_with(member->path, folder))
            tar->other_file = member->path;
        else if (member == all.items || texts_compare(member - 1, member))
            LIST_PUSH(
                arena, &tar->members,
                (TarMember){member->path + strlen(folder), member->offset, .size = member->size});
    return true;
}

bool tar_source_open(Arena *arena, const char *path, TarSource *tar, Error *err)
{
    *tar = (TarSource){0};
    if (!os_open(path, &tar->file, err))
        return false;
    if (members_take(arena, tar, err))
        return true;
    os_close(&tar->file);
    return false;
}
