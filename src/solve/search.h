/* The state of a search: which packages are needed, and which builds are chosen so far. Only the
 * solver's own files use it. */
#pragma once

#include "solve/solve.h"

typedef struct Package Package;
typedef struct Option Option;
typedef struct Nogood Nogood;
typedef struct Namers Namers;
typedef Package *PackageRef;

/* The choices that are to blame for a dead end, a bit for each depth. */
typedef struct {
    uint64_t words[(PACKAGE_LIMIT + 63) / 64];
} Blame;

typedef struct {
    Blame blame;
    const char *name;         /* of the package that has no build left */
    const Decision *decision; /* NULL once too many have been recorded */
} DeadEnd;

/* A wish, or a dependency of a build. */
typedef struct {
    const Spec *spec;
    Package *package;
    const Option *by; /* NULL for a wish */
} Edge;

typedef const Edge *EdgeRef;

/* A module, application or fingerprint, and the first chosen builds that provide it. */
typedef struct {
    const Option *whole, *part; /* a part is a module within it */
} Provided;

typedef struct {
    Provided *provided;
    bool is_whole;
} Claim;

enum { NOGOODS_EACH = 8 };

/* What has been learned of one build or package; see solve/nogood.h. */
typedef struct {
    Nogood *latest[NOGOODS_EACH];
} Nogoods;

/* A build that could be chosen. */
struct Option {
    const Build *build;
    Package *package;
    LIST(Edge) edges;
    LIST(Claim) claims;
    Nogoods nogoods;
};

struct Package {
    const char *name;
    size_t number;     /* its place among the search's packages */
    Option *kept;      /* may be NULL */
    Ranking *ranking;  /* NULL until the kept build has failed */
    Option ***options; /* for each of its groups and their builds, made as they are tried */
    Namers *namers[2]; /* of its pre-releases and of its yanked builds; see solve/namers.h */
    Nogoods nogoods;

    LIST(EdgeRef) constraints; /* by wishes and chosen builds, the earliest first */
    const Option *chosen;
    size_t depth;        /* of that choice */
    size_t known_count;  /* how many of the constraints came before it */
    bool is_provisional; /* none of those named it, and a later one must */
    Conflicts conflicts; /* of the builds that were tried before it */
};

typedef enum { SEARCH_ON, SEARCH_SOLVED, SEARCH_STALE, SEARCH_FAILED } SearchState;

typedef struct {
    Arena *arena;
    SolverInput *input;
    CandidateSource source;
    Error *err;
    FitChecker checker;
    SearchState state;

    LIST(PackageRef) packages;
    NameTable packages_by_name, provided[3];
    LIST(PackageRef) needed; /* in the order in which they came to be, which is that of choice */
    size_t depth;            /* so many of them are chosen */

    LIST(Nogood *) nogoods;
    size_t nogood_count;   /* of all that were ever learned */
    bool has_listed_all;   /* each package that a wish may come to need */
    Error *unreachable;    /* why that stopped short, or NULL */
    size_t recorded_size;  /* of the dead ends that are kept to explain */
    size_t checks, trials; /* the work done */
} Search;

/* A wish is nobody's fault, and NULL adds nothing. */
void blame_add(Blame *blame, const Option *chosen);
bool blame_has(const Blame *blame, size_t depth);

/* Added if the name is new. */
Package *search_package(Search *search, const char *name);
/* Asks the source, unless the package is listed. The search is stale if that gives another backend
 * to a package that it has ranked. */
bool search_list(Search *search, const Package *package, Error *err);
Option *search_option(Search *search, Package *package, const Build *build);

void search_constrain(Search *search, const Edge *edge);
/* The earliest choice that the option conflicts with, or NULL. */
const Option *search_rival(Search *search, const Option *option);
/* For the first needed package that has no build yet. */
void search_choose(Search *search, const Option *option);
/* Takes the latest choice back. */
void search_undo(Search *search);
