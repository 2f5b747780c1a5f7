#include "solve/backend.h"

typedef struct {
    Arena *arena;
    NameTable *wishes;
    const Wish *wish;
    TextList reached;
} DependencyWalk;

static void walk_reach(DependencyWalk *walk, const char *name)
{
    void **entry = name_table_entry(walk->arena, walk->wishes, name);
    if (*entry && (const Wish *)*entry <= walk->wish)
        return;
    *entry = (void *)walk->wish;
    LIST_PUSH(walk->arena, &walk->reached, name);
}

/* By any of the candidates, so that the answer does not depend on what is chosen. */
static void walk_finish(DependencyWalk *walk, const SolverInput *input)
{
    for (size_t i = 0; i < walk->reached.count; i++) {
        const Candidates *package = solver_find(input, walk->reached.items[i]);
        if (!package)
            continue;
        if (package->kept)
            FOR_EACH (const Spec, spec, package->kept->depends)
                walk_reach(walk, spec->name);
        FOR_EACH (Text, name, package->depends)
            walk_reach(walk, *name);
    }
}

NameTable *backends_find(Arena *arena, const SolverInput *input)
{
    NameTable *wishes = ARENA_NEW(arena, NameTable);
    FOR_EACH (const Wish, wish, input->wishes) {
        if (wish->backend == BACKEND_ANY)
            continue;
        DependencyWalk walk = {arena, wishes, .wish = wish};
        walk_reach(&walk, wish->spec.name);
        walk_finish(&walk, input);
    }
    return wishes;
}

TextList backends_extend(Arena *arena, SolverInput *input, const char *listed)
{
    DependencyWalk walk = {arena, input->backends,
                           .wish = name_table_find(input->backends, listed)};
    if (walk.wish)
        LIST_PUSH(arena, &walk.reached, listed);
    walk_finish(&walk, input);
    return walk.reached;
}

Backend backend_asked(Arena *arena, const SolverInput *input, const char *name)
{
    const NameTable *wishes = input->backends ? input->backends : backends_find(arena, input);
    const Wish *first = name_table_find(wishes, name);
    if (!first)
        return BACKEND_ANY;
    const Wish *own = wishes_find(input->wishes, name);
    return own && own->backend != BACKEND_ANY ? own->backend : first->backend;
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
