/* What the solver chooses from. */
#pragma once

#include "base/name_table.h"
#include "model/host.h"
#include "model/plan.h"
#include "model/shard.h"

/* A build of an earlier solution that failed a further check. */
typedef struct {
    const Build *build;
    const char *fact, *reason;
} Ban;

typedef Shard *ShardRef;

/* The builds that can be had under one name. */
typedef struct {
    const char *name;
    const Build *kept; /* installed; stays, unchecked, unless a range rules it out */
    LIST(Ban) banned;
    bool loads_every_shard; /* for a reason against each build */

    bool is_listed; /* the rest is known */
    Builds builds;
    LIST(ShardRef) shards; /* hold further builds */
    TextList depends;      /* the packages that any of all those depends on */
} Candidates;

typedef Candidates *CandidatesRef;

typedef struct {
    const Host *host;
    Wishes wishes; /* earlier ones get their way first */
    LIST(CandidatesRef) packages;
    NameTable packages_by_name;
    /* For each package, the first wish with a backend that may come to need it. Whoever changes
     * the wishes sets this to NULL. */
    NameTable *backends;
    bool omits_causes; /* nobody will read what lies below a dead end */
} SolverInput;

/* Those of that name, or NULL. */
Candidates *solver_find(const SolverInput *input, const char *name);
/* The same, added if the name is new. */
Candidates *solver_candidates(Arena *arena, SolverInput *input, const char *name);
/* Lists the package, with these beside any that it has. The shards are borrowed, not copied. */
void candidates_add(Arena *arena, Candidates *package, Builds builds, Shards shards);
/* Whether it is listed, and has no build. */
bool candidates_are_absent(const Candidates *package);
/* Whether no build runs without a GPU. A shard that is not loaded is taken to have none that does,
 * unless it has CPU builds. */
bool candidates_all_need_gpu(const Candidates *package);
