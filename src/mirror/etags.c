#include "mirror/etags.h"

static const char *line_of(Arena *arena, const RemoteFile *object)
{
    return text_format(arena, "%s %s", object->path, object->etag);
}

void etags_apply(Destination *destination, Bytes record)
{
    Arena scratch = {0};
    TextList lines = text_split(&scratch, text_slice(&scratch, record.data, record.size), '\n');
    text_list_sort(&lines);
    FOR_EACH (RemoteFile, held, destination->files)
        held->is_verified = held->etag && text_list_has_sorted(lines, line_of(&scratch, held));
    arena_release(&scratch);
}

bool etags_print(const Destination *destination, const DestinationChanges *changes, Bytes *record)
{
    Arena *arena = destination->arena;
    Buffer text = {.arena = arena};
    bool has_changed = changes->verified.count;
    FOR_EACH (const RemoteFile, held, destination->files) {
        bool is_gone = text_list_has_sorted(changes->removed, held->path) ||
                       text_list_has_sorted(changes->written, held->path);
        has_changed = has_changed || (held->is_verified && is_gone);
        if (held->is_verified && !is_gone)
            buffer_format(&text, "%s\n", line_of(arena, held));
    }
    FOR_EACH (const RemoteFile, object, changes->verified)
        buffer_format(&text, "%s\n", line_of(arena, object));
    *record = buffer_bytes(&text);
    return has_changed;
}
