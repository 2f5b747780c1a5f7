#include "registry/listed_file.h"

#include "format/index.h"
#include "net/failover.h"
#include "registry/layout.h"

ListedFile listed_shard(Arena *arena, const char *package, const Shard *shard)
{
    return (ListedFile){layout_shard_path(arena, package, shard->digest), shard->digest,
                        shard->size};
}

ListedFile listed_chunks(Arena *arena, const ArchiveHashes *hashes)
{
    return (ListedFile){text_format(arena, "%s" CHUNKS_SUFFIX, layout_archive_path(arena, hashes)),
                        hashes->chunks_digest, archive_chunk_count(hashes) * CHUNK_LINE_SIZE};
}

bool listed_file_read(Arena *arena, Fetcher *fetcher, const ListedFile *file, Bytes *bytes,
                      Error *err)
{
    if (!fetch_whole(arena, fetcher, file->path, (size_t)file->size, bytes, err))
        return false;
    if (bytes->size == file->size && text_equal(crypto_digest(arena, *bytes), file->digest))
        return true;
    error_set(err, ERROR_UNTRUSTED,
              "`%s` does not match its signed digest: it was changed or damaged", file->path);
    return fetch_note_web_page(fetcher, *bytes, err);
}

typedef struct {
    Arena *arena;
    const ListedFile *file;
    Bytes *bytes;
} ListedFetch;

static bool read_attempt(Fetcher *fetcher, void *state, Error *err)
{
    const ListedFetch *fetch = state;
    return listed_file_read(fetch->arena, fetcher, fetch->file, fetch->bytes, err);
}

bool listed_file_fetch(Arena *arena, Fetcher *fetcher, const ListedFile *file, Bytes *bytes,
                       Error *err)
{
    return failover_run(fetcher, read_attempt, &(ListedFetch){arena, file, bytes}, err);
}

bool listed_chunks_fetch(Arena *arena, Fetcher *fetcher, ArchiveHashes *hashes, Error *err)
{
    if (hashes->chunks.count)
        return true;
    ListedFile file = listed_chunks(arena, hashes);
    Bytes list;
    if (!listed_file_fetch(arena, fetcher, &file, &list, err))
        return false;
    hashes->chunks = chunk_list_parse(arena, list);
    return true;
}

bool listed_shard_fetch(Arena *arena, Fetcher *fetcher, const char *registry, const char *package,
                        const Shard *shard, Builds *builds, Error *err)
{
    ListedFile file = listed_shard(arena, package, shard);
    Bytes bytes;
    return (listed_file_fetch(arena, fetcher, &file, &bytes, err) &&
            shard_file_parse(arena, bytes, registry, package, shard, builds, err)) ||
           listed_shard_fail(package, shard, err);
}

bool listed_shard_fail(const char *package, const Shard *shard, Error *err)
{
    return fail_while(err, "could not read the builds of %s %s", package, shard->version.text);
}
