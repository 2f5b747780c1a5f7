/* Picks one build of each package that is wished for or depended on. It does no I/O of its own: it
 * calls back for a package's builds, and loads only the shards that it must see. */
#pragma once

#include "solve/decision.h"

enum { PACKAGE_LIMIT = 1000, TRIAL_LIMIT = 300000 };

/* With each of `builds` kept. */
SolverInput solver_input_keeping(Arena *arena, const Host *host, Wishes wishes, Builds builds);

/* Calls candidates_add for that name of the input, with no builds if there is no such package. */
typedef struct {
    bool (*list)(void *state, const char *name, Error *err);
    void *state;
} CandidateSource;

typedef enum { SOLVED, UNSOLVABLE } SolverOutcome;

typedef struct {
    SolverOutcome outcome;
    LIST(Decision) decisions; /* SOLVED: one for each package, the first wish's first */
    const Decision *dead_end; /* UNSOLVABLE */
} Solution;

/* Fails when the source or a shard does, and at either limit. `input->backends` then lies in
 * `arena`, as the solution does. */
bool solve(Arena *arena, SolverInput *input, CandidateSource source, Solution *solution,
           Error *err);
