/* The files that an index lists by digest, besides archives: shards, and lists of chunks. */
#pragma once

#include "model/shard.h"
#include "net/fetch.h"

typedef struct {
    const char *path, *digest;
    uint64_t size;
} ListedFile;

ListedFile listed_shard(Arena *arena, const char *package, const Shard *shard);
/* For hashes with a `chunks_digest`. */
ListedFile listed_chunks(Arena *arena, const ArchiveHashes *hashes);

/* Verified, and from the fetcher's current location. */
bool listed_file_read(Arena *arena, Fetcher *fetcher, const ListedFile *file, Bytes *bytes,
                      Error *err);
/* The same, from the first location that has it. */
bool listed_file_fetch(Arena *arena, Fetcher *fetcher, const ListedFile *file, Bytes *bytes,
                       Error *err);

/* Fills in `hashes->chunks`, unless the index has. */
bool listed_chunks_fetch(Arena *arena, Fetcher *fetcher, ArchiveHashes *hashes, Error *err);
/* The shard's builds, marked as index_parse does. */
bool listed_shard_fetch(Arena *arena, Fetcher *fetcher, const char *registry, const char *package,
                        const Shard *shard, Builds *builds, Error *err);
/* Says which builds `err` kept from being read. Always false. */
bool listed_shard_fail(const char *package, const Shard *shard, Error *err);
