/* Changes to an index, or to the JSON of a shard. What a change does not name stays as it is, even
 * if this qpkg does not know it. Each takes bytes that index_parse accepts. */
#pragma once

#include "format/index.h"

/* A list of builds with at least one more. Empty bytes start a new one. */
bool index_extend(Arena *arena, Bytes old, Builds added, Bytes *extended, Error *err);
/* A list of builds with each marked one yanked for that reason, or unyanked by a NULL one. `marks`
 * has a flag for each build, in the list's order. */
bool index_yank(Arena *arena, Bytes old, const bool *marks, const char *reason, Bytes *changed,
                Error *err);
/* An index with the summary, licence and keywords of that manifest. */
bool index_describe(Arena *arena, Bytes old, const Manifest *newest, Bytes *changed, Error *err);
/* An index of shards, with those of the range retired. */
bool index_retire(Arena *arena, Bytes old, const Range *range, Bytes *changed, Error *err);

/* Takes the files that an index comes to list. They last only for the call. */
typedef struct {
    bool (*put_shard)(void *state, const Shard *shard, Bytes file, Error *err);
    /* NULL leaves the chunks in the shards. */
    bool (*put_chunks)(void *state, const ArchiveHashes *hashes, Bytes list, Error *err);
    void *state;
} ShardWriter;

/* Makes a shard of each version in `list`, and gives `index` with those shards in place of its own
 * builds and of any shards of the same versions. A retired version stays so. To split an index,
 * give it as both. */
bool index_put_shards(Arena *arena, Bytes index, Bytes list, const ShardWriter *writer,
                      Bytes *changed, Error *err);
