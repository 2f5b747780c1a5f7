/* A package's builds in the order in which this host prefers them, in groups that are read only
 * when the search comes to them. The order of the groups is known before any shard is loaded. */
#pragma once

#include "solve/fit.h"
#include "solve/input.h"

typedef enum {
    GROUP_GPU,  /* GPU code that this host will use, and wrappers that count as such */
    GROUP_CPU,  /* no GPU code */
    GROUP_IDLE, /* GPU code that would lie unused */
    GROUP_KINDS
} GroupKind;

typedef struct {
    Shard *shard;
    bool is_scanned;
    bool has_fit[GROUP_KINDS]; /* what the scan found */
} RankedShard;

/* All builds of one version. */
typedef struct {
    const Version *version;
    Builds builds;
    LIST(RankedShard) shards;
} VersionBuilds;

/* Those of one version and kind. There may turn out to be none. */
typedef struct {
    VersionBuilds *of;
    GroupKind kind;
    bool is_yanked; /* each of them is */
    bool is_read;
    Builds fitting; /* once it is read: those that could ever be chosen, best first */
} BuildGroup;

typedef struct {
    Arena *arena;
    const Candidates *package;
    FitChecker checker;
    Backend backend;
    bool is_backend_own, has_backend; /* asked for this very package; some build is of that kind */
    LIST(VersionBuilds) versions;     /* the newest first */
    LIST(BuildGroup) groups;          /* the best first */

    /* A package may have moved its GPU code into a new dependency. Its last version with GPU code
     * must then not outrank the wrappers that came after it. */
    const VersionBuilds *last_gpu;
    TextList former_depends; /* of its CUDA builds; too many while a shard of them is not loaded */

    size_t groups_in_vain; /* were loaded from shards, and had no build that fits */
} Ranking;

/* Of a package that is listed. */
Ranking *ranking_make(Arena *arena, const SolverInput *input, const FitChecker *checker,
                      const Candidates *package);
/* Fills `group->fitting`, unless an earlier call has. */
bool ranking_read(Ranking *ranking, BuildGroup *group, Error *err);
bool ranking_load_every_shard(Ranking *ranking, Error *err);

GroupKind ranking_kind(const Ranking *ranking, const Build *build);
/* The group's builds that are at hand, whether or not they fit, best first. */
Builds ranking_at_hand(Arena *arena, const Ranking *ranking, const BuildGroup *group);
/* Why the build can never be chosen on this host. A reason that has to be worded is left empty
 * unless it is asked for. */
Mismatch ranking_check(Arena *arena, const Ranking *ranking, const Build *build, bool with_reason);
/* Whether each build of the shard is of another backend than was asked for. */
bool ranking_shard_differs(const Ranking *ranking, const Shard *shard);
