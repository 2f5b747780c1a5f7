/* A large index keeps its builds in shards, so that a reader takes only the versions it needs. */
#pragma once

#include "model/package.h"

typedef struct Shard Shard;

typedef struct {
    bool (*read)(void *state, Arena *arena, const Shard *shard, Builds *builds, Error *err);
    void *state;
    Arena *arena; /* for the builds that a shard keeps */
} ShardSource;

/* The builds of one version, and what is known of them unread. */
struct Shard {
    Version version;
    bool has_cpu;           /* some build has no GPU code */
    TextList cuda;          /* `12`: the major versions of the toolkits of those that have */
    bool has_optional_cuda; /* one of those also runs without a GPU */
    bool is_yanked;         /* every build is */
    TextList libraries;     /* the distributions that their `requires.library` names */
    TextList depends;       /* the packages that any of them depends on */
    size_t build_count;
    const char *digest; /* of its file */
    uint64_t size;

    ShardSource source;
    Builds builds; /* empty until shard_load */
};

/* The newest version first. */
typedef LIST(Shard) Shards;

/* Fills `shard->builds`, unless an earlier call has. */
bool shard_load(Shard *shard, Error *err);
/* The builds, in `arena` unless they are loaded already. The shard does not keep them. */
bool shard_read(Arena *arena, const Shard *shard, Builds *builds, Error *err);
/* All that a shard says of its builds, which are of one version. There must be one. */
Shard shard_describe(Arena *arena, Builds builds);
/* Whether they say the same of their builds. */
bool shards_agree(const Shard *a, const Shard *b);
/* NULL when none is of that version. */
Shard *shards_find(Shards shards, const Version *version);
void shards_sort(Shards *shards);
/* Loaded ones, a shard for each version. Each has its builds in the order given. */
Shards shards_of_builds(Arena *arena, Builds builds);
