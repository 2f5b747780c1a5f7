#include "solve/backend.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    const Offer *offer; /* NULL once it has been reached */
} Stop;

/* A walk from a package through all that it may depend on. */
typedef struct {
    Arena *arena;
    LIST(Stop) stops; /* sorted by name */
    LIST(const Offer *) reached;
    const char *sought;
    bool is_found;
} Walk;

static int compare_stops(const void *a, const void *b)
{
    return strcmp(((const Stop *)a)->name, ((const Stop *)b)->name);
}

static void walk_reach(Walk *walk, const char *name)
{
    walk->is_found = walk->is_found || text_equal(name, walk->sought);
    Stop *stop = walk->stops.count ? bsearch(&(Stop){name, NULL}, walk->stops.items,
                                             walk->stops.count, sizeof(Stop), compare_stops)
                                   : NULL;
    if (stop && stop->offer) {
        LIST_PUSH(walk->arena, &walk->reached, stop->offer);
        stop->offer = NULL;
    }
}

static void dependencies_reach(Walk *walk, const Build *build)
{
    FOR_EACH (const Spec, spec, build->depends)
        walk_reach(walk, spec->name);
}

/* By any of the builds on offer, so that the answer does not change during the search. */
static bool may_need(Arena *arena, const Problem *problem, const char *wished, const char *name)
{
    Walk walk = {arena, .sought = name};
    FOR_EACH (const Offer, offer, problem->offers)
        LIST_PUSH(arena, &walk.stops, (Stop){offer->name, offer});
    LIST_SORT(&walk.stops, compare_stops);
    walk_reach(&walk, wished);
    for (size_t i = 0; i < walk.reached.count && !walk.is_found; i++) {
        const Offer *offer = walk.reached.items[i];
        if (offer->kept)
            dependencies_reach(&walk, offer->kept);
        FOR_EACH (BuildRef, build, offer->builds)
            dependencies_reach(&walk, *build);
    }
    return walk.is_found;
}

Backend backend_asked(Arena *arena, const Problem *problem, const char *name)
{
    const Wish *own = wishes_find(problem->wishes, name);
    if (own && own->backend != BACKEND_ANY)
        return own->backend;
    FOR_EACH (const Wish, wish, problem->wishes)
        if (wish->backend != BACKEND_ANY && may_need(arena, problem, wish->spec.name, name))
            return wish->backend;
    return BACKEND_ANY;
}

bool backend_differs(Backend backend, const Build *build)
{
    return backend == (build_cuda(build) ? BACKEND_CPU : BACKEND_CUDA);
}

Misfit backend_fit_check(Arena *arena, const Problem *problem, const Build *build)
{
    Fitting fitting = fitting_make(arena, problem->host);
    fitting.gpu_promised = backend_asked(arena, problem, build->name) == BACKEND_CUDA;
    return fit_check(&fitting, build);
}

bool backend_leaves_gpu_idle(Arena *arena, const Problem *problem, const Build *build)
{
    const Host *host = problem->host;
    return host->gpus.count && (!host->torch || host->torch_cuda) && !build_cuda(build) &&
           requirement_text(build->needs, "arch") &&
           backend_asked(arena, problem, build->name) != BACKEND_CPU;
}
