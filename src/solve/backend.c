#include "solve/backend.h"

typedef struct {
    const char *name;
    const Candidates *package; /* NULL once it has been reached */
} Node;

/* A walk from a package through all that it may depend on. */
typedef struct {
    Arena *arena;
    LIST(Node) nodes; /* sorted by name */
    LIST(const Candidates *) reached;
    const char *target;
    bool is_found;
} DependencyWalk;

static void walk_reach(DependencyWalk *walk, const char *name)
{
    walk->is_found = walk->is_found || text_equal(name, walk->target);
    Node *node = LIST_SEARCH(walk->nodes, name);
    if (node && node->package) {
        LIST_PUSH(walk->arena, &walk->reached, node->package);
        node->package = NULL;
    }
}

static void dependencies_reach(DependencyWalk *walk, const Build *build)
{
    FOR_EACH (const Spec, spec, build->depends)
        walk_reach(walk, spec->name);
}

/* By any of the candidates, so that the answer does not change during the search. */
static bool may_need(Arena *arena, const SolverInput *input, const char *wished, const char *name)
{
    DependencyWalk walk = {arena, .target = name};
    FOR_EACH (const Candidates, package, input->packages)
        LIST_PUSH(arena, &walk.nodes, (Node){package->name, package});
    LIST_SORT_BY(&walk.nodes, Node, name);
    walk_reach(&walk, wished);
    for (size_t i = 0; i < walk.reached.count && !walk.is_found; i++) {
        const Candidates *package = walk.reached.items[i];
        if (package->kept)
            dependencies_reach(&walk, package->kept);
        FOR_EACH (BuildRef, build, package->builds)
            dependencies_reach(&walk, *build);
    }
    return walk.is_found;
}

Backend backend_asked(Arena *arena, const SolverInput *input, const char *name)
{
    const Wish *own = wishes_find(input->wishes, name);
    if (own && own->backend != BACKEND_ANY)
        return own->backend;
    FOR_EACH (const Wish, wish, input->wishes)
        if (wish->backend != BACKEND_ANY && may_need(arena, input, wish->spec.name, name))
            return wish->backend;
    return BACKEND_ANY;
}

bool backend_differs(Backend backend, const Build *build)
{
    return !build_is_wrapper(build) && backend == (build_cuda(build) ? BACKEND_CPU : BACKEND_CUDA);
}

Mismatch backend_fit_check(Arena *arena, const SolverInput *input, const Build *build)
{
    FitChecker checker = fit_checker_make(arena, input->host);
    checker.gpu_promised = backend_asked(arena, input, build->name) == BACKEND_CUDA;
    return fit_check(&checker, build);
}

bool backend_leaves_gpu_idle(Arena *arena, const SolverInput *input, const Build *build)
{
    const Host *host = input->host;
    return host->gpus.count && (!host->torch || host->torch_cuda) && !build_cuda(build) &&
           requirement_text(build->needs, "arch") &&
           backend_asked(arena, input, build->name) != BACKEND_CPU;
}
