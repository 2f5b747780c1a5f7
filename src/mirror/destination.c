#include "mirror/destination.h"

#include "format/index.h"

RemoteFile *destination_find(const Destination *destination, const char *path)
{
    return LIST_SEARCH(destination->files, path);
}

bool destination_read(Arena *arena, Destination *destination, const char *path, Bytes *bytes,
                      Error *err)
{
    const RemoteFile *file = destination_find(destination, path);
    *bytes = bytes_of("");
    return !file || file->size > INDEX_SIZE_LIMIT ||
           fetch_whole(arena, &destination->fetcher, path, INDEX_SIZE_LIMIT, bytes, err);
}

const char *destination_draft(Arena *arena, const Destination *destination, const char *path)
{
    return text_format(arena, "%s/%.32s", destination->drafts,
                       crypto_digest(arena, bytes_of(path)));
}

const char *destination_tar_path(const Destination *destination)
{
    const char *real = os_real_path(destination->arena, destination->location);
    return real ? real : destination->location;
}
