/* What the solver records about one package, and the reason against each build that follows from
 * that. Reasons are worded only for a reader. */
#pragma once

#include "solve/ranking.h"

typedef struct {
    Spec spec;
    const Build *by; /* NULL for a wish */
} Constraint;

typedef LIST(Constraint) Constraints;

/* "you asked for lib<2", "app 1.0 needs lib>=2" */
const char *constraint_sentence(Arena *arena, const Constraint *constraint);

/* What the ranges on a package allow only because they name it. */
typedef struct {
    bool prerelease, yanked;
} Naming;

/* With what one more range names. */
Naming naming_add(Naming naming, const Range *range);

typedef struct Decision Decision;

/* A build that was tried, and could not be had along with other choices. */
typedef struct {
    const Build *build;
    const Build *rival;    /* the earlier choice that it conflicts with; or else */
    const char *blocked;   /* the package of which it left no build to choose */
    const Decision *cause; /* that package's dead end, unless too many came before it */
} Conflict;

typedef LIST(Conflict) Conflicts;

struct Decision {
    const char *name;
    Constraints constraints;
    const Build *chosen; /* NULL at a dead end */
    Builds earlier;      /* the choices before that one */
    const Build *kept;
    const Ranking *ranking; /* NULL when the kept build simply stayed */
    Conflicts conflicts;
};

/* Why a build was not taken. */
typedef struct {
    const Build *build;
    /* A `requires` key, or version, yanked, backend, depends, symbols or outranked. For a shard,
     * also unfit. */
    const char *fact;
    const char *reason;    /* NULL until rejection_word */
    bool is_only_mismatch; /* for a `requires` key: all others fit */
    const Conflict *conflict;
    /* A shard that is not loaded, for which `build` stands with a name and a version alone. */
    const Shard *shard;
} Rejection;

typedef LIST(Rejection) Rejections;

/* The builds that fit, best first, and then the others. */
Rejections decision_rejections(Arena *arena, const Decision *decision);
/* With its reason. A build that was never tried may turn out to conflict, not to be outranked. */
Rejection rejection_word(Arena *arena, const Decision *decision, Rejection rejection);
/* Whether there was anything to choose from. */
bool decision_had_builds(const Decision *decision);
