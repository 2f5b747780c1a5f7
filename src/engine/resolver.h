/* Drives the solver: fetches the indexes that it asks for, and checks what it picks against the
 * host's own libraries. */
#pragma once

#include "engine/context.h"
#include "solve/solve.h"

/* A build that came as a file, verified already. */
typedef struct {
    const Build *build;
    ArchiveAddress address;
} LocalBuild;

typedef struct {
    Context *context;
    Generation current;
    SolverInput input;
    LIST(LocalBuild) files;
    Indexes with_retired;    /* those that it has read, and that have retired versions */
    Wishes requested;        /* what the command names */
    Backend backend;         /* the one that the command names, and not a remembered one */
    TextList movable;        /* the packages that `--registry` may take from their own registry */
    bool has_all_candidates; /* no registry is asked for more */
    /* When the builds are a lock's: its path, and the qpkg whose built-in registry it uses. */
    const char *lock_path, *locked_qpkg;
    Solution solution;
} Resolver;

/* With the current wishes, and every installed build kept. */
Resolver resolver_make(Context *context, const Generation *current);
/* Each replaces any wish for its package, whose backend it keeps unless it names one, and goes
 * before the other wishes. What they need is kept only where it still serves. */
void resolver_add_wishes(Resolver *resolver, Wishes requested);
/* Stops keeping the package's installed build, so that it is picked again. */
void resolver_reconsider(Resolver *resolver, const char *name);
/* The same for an installed build, and for the machine code that it wraps. Of that, a file stays,
 * and so does what `--registry` does not cover. */
void resolver_reconsider_installed(Resolver *resolver, const Build *build);
/* Adds the index's builds and shards to the package's candidates, so that no registry is asked for
 * it. The shards are borrowed, and loaded in place. */
void resolver_set_index(Resolver *resolver, const char *name, const Index *index);
/* The same for builds alone. */
void resolver_set_candidates(Resolver *resolver, const char *name, Builds builds);

/* True when `solution` is SOLVED or UNSOLVABLE. */
bool resolver_run(Resolver *resolver, Error *err);
/* Those of a SOLVED solution. */
Builds resolver_chosen(const Resolver *resolver);
/* The builds, or the reason why there are none as an error. */
bool resolver_pick(Resolver *resolver, Builds *builds, Error *err);
/* Why an UNSOLVABLE solution is so. */
void resolver_explain(const Resolver *resolver, Error *err);

/* What the build imports that the host's own libraries lack, or NULL. */
bool resolver_check_imports(const Resolver *resolver, const Build *build, const char **missing,
                            Error *err);
