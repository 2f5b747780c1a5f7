/* Picks one build of each package that is wished for or depended on. It does no I/O: when it needs
 * to know a package's builds it stops and says so. */
#pragma once

#include "model/host.h"
#include "model/plan.h"

/* The builds that can be had under one name. */
typedef struct {
    const char *name;
    const Build *kept; /* installed; stays, unchecked, unless a range rules it out */
    bool is_listed;    /* `builds` is known */
    Builds builds;
} Candidates;

typedef struct Decision Decision;

/* Why a build was not taken, as recorded at that moment. With no `fact`, it was not rejected. */
typedef struct {
    const Build *build;
    /* A `requires` key, or version, yanked, backend, depends, symbols or outranked. */
    const char *fact;
    const char *reason;
    bool is_only_mismatch; /* for a `requires` key: all others fit */
    const Decision *cause; /* for `depends`: what could not be had along with it */
} Rejection;

typedef LIST(Rejection) Rejections;

typedef struct {
    const Host *host;
    Wishes wishes; /* earlier ones get their way first */
    LIST(Candidates) packages;
    Rejections banned; /* builds of an earlier solution that failed a further check */
} SolverInput;

/* With each of `builds` kept. */
SolverInput solver_input_keeping(Arena *arena, const Host *host, Wishes wishes, Builds builds);
/* Those of that name, added if it is new. The pointer lasts until the next call. */
Candidates *solver_candidates(Arena *arena, SolverInput *input, const char *name);

typedef struct {
    Spec spec;
    const Build *by; /* NULL for a wish */
} Constraint;

typedef LIST(Constraint) Constraints;

struct Decision {
    const char *name;
    Constraints constraints;
    const Build *chosen; /* NULL at a dead end */
    Rejections rejected; /* best first; empty when a kept build simply stayed */
};

typedef enum { SOLVED, UNSOLVABLE, NEEDS_CANDIDATES, TOO_HARD } SolverOutcome;

typedef struct {
    SolverOutcome outcome;
    LIST(Decision) decisions; /* SOLVED: one for each package, the first wish's first */
    const Decision *dead_end; /* UNSOLVABLE */
    const char *unlisted;     /* NEEDS_CANDIDATES: list this package's builds, and solve again */
} Solution;

Solution solve(Arena *arena, const SolverInput *input);

/* "you asked for lib<2", "app 1.0 needs lib>=2" */
const char *constraint_sentence(Arena *arena, const Constraint *constraint);
