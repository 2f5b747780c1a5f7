#include "solve/backend.h"

static void dependencies_add(Arena *arena, const Build *build, TextList *names)
{
    FOR_EACH (const Spec, spec, build->depends)
        text_list_add_once(arena, names, spec->name);
}

/* By any of the builds on offer, so that the answer does not change during the search. */
static bool may_need(Arena *arena, const Problem *problem, const char *wished, const char *name)
{
    TextList names = {0};
    LIST_PUSH(arena, &names, wished);
    for (size_t i = 0; i < names.count; i++) {
        FOR_EACH (const Offer, offer, problem->offers) {
            if (!text_equal(offer->name, names.items[i]))
                continue;
            if (offer->kept)
                dependencies_add(arena, offer->kept, &names);
            FOR_EACH (BuildRef, build, offer->builds)
                dependencies_add(arena, *build, &names);
        }
    }
    return text_list_has(names, name);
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
