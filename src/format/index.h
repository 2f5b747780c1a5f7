/* A package's index. A small one lists its builds. A large one lists a shard for each version, and
 * a shard's file is in turn such a list of builds. */
#pragma once

#include "format/reader.h"
#include "model/shard.h"

#define INDEX_SIZE_LIMIT (64 * MIB)
/* An index that lists its builds is split once it is larger. */
#define INDEX_UNSPLIT_LIMIT (64 * KIB)

/* The format that has shards, and lists of chunks. */
enum { INDEX_SPLIT_FORMAT = 2 };

/* `packages/NAME.json` */
const char *index_target(Arena *arena, const char *name);
bool index_is_target(const char *target);

typedef struct {
    const char *name;
    const char *summary, *license; /* of the newest version; may be NULL */
    Builds builds;                 /* empty where there are shards */
    TextList keywords;             /* of the newest version */
    Shards shards;
    Shards retired; /* whose archives are gone, and which no client picks */
} Index;

typedef LIST(Index) Indexes;

/* Each build is marked as coming from `registry`, and must then say where its archive is. A
 * publisher or mirror has no name for it, and gives "". With NULL, as for a file that is only asked
 * about, a build need not say that. */
bool index_parse(Arena *arena, Bytes bytes, const char *registry, Index *index, Error *err);
/* The same from a reader's root. The builds and `builds` of the document are in the same order. */
void index_read(Reader *reader, const char *registry, Index *index);
/* Fails too unless it is the index that belongs under that target's name. */
bool index_parse_target(Arena *arena, Bytes bytes, const char *registry, const char *target,
                        Index *index, Error *err);
/* Its shard of that version, retired or not; or NULL. */
Shard *index_find_shard(const Index *index, const Version *version);
/* No shard can be read before this. */
void index_set_source(Index *index, ShardSource source);

/* Its shards, or for an index that has none, loaded ones that are made of its builds. */
Shards index_versions(Arena *arena, const Index *index);
/* The one of those that stands for the package: a yanked one only when all are, and else a
 * pre-release only when there is no release. There must be one. */
const Shard *index_newest(Shards versions);
/* Loads the builds of one version. None when there is no such version, or it is retired. */
bool index_load_version(Arena *arena, const Index *index, const Version *version, Builds *builds,
                        Error *err);
/* The same for a range. */
bool index_load_range(Arena *arena, const Index *index, const Range *range, Builds *builds,
                      Error *err);

/* The JSON in a shard's file, which has been verified. */
bool shard_file_unpack(Arena *arena, Bytes file, Bytes *json, Error *err);
/* The builds in that file, which must be of that package and of the shard's version. */
bool shard_file_parse(Arena *arena, Bytes file, const char *registry, const char *name,
                      const Shard *shard, Builds *builds, Error *err);

/* A list of chunks has each digest on a line. */
enum { CHUNK_LINE_SIZE = 65 };
Bytes chunk_list_print(Arena *arena, TextList chunks);
TextList chunk_list_parse(Arena *arena, Bytes list);
