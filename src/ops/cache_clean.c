#include "ops/cache_clean.h"

#include "engine/owner.h"
#include "registry/cache_clean.h"
#include "store/cache_sweep.h"
#include "store/known_environments.h"
#include "store/prune.h"

/* The one in hand may be unknown: another user or qpkg 0.1 made it, or it was moved. */
static bool environments_find(Context *context, Environments *environments, Error *err)
{
    Arena *arena = context->arena;
    const EnvironmentChoice *choice = &context->choice;
    *environments = known_environments_list(arena, &context->home, false);
    if (!context_need_environment(context, err))
        return !choice->python && !choice->prefix && !choice->user;
    if (!context->environment->successor && os_is_folder(context->environment->store))
        LIST_PUSH(arena, environments, *context->environment);
    return true;
}

static bool can_be_fetched(void *context, const Build *build)
{
    return owner_may_supply(context, build);
}

static void environment_clean(Context *context, const Environment *environment, Tally *tally,
                              CleanReport *report)
{
    Pruning pruning = {tally, .can_be_fetched = can_be_fetched, .state = context};
    Error err;
    if (!prune_environment(context->arena, environment, &context->events, &pruning, &err)) {
        TextList causes = {0};
        for (int i = err.depth; i-- > 0;)
            LIST_PUSH(context->arena, &causes, err.causes[i]);
        if (err.hint[0])
            LIST_PUSH(context->arena, &causes, err.hint);
        event_emit(&context->events, EVENT_WARNING, "could not tidy `%s`: %s", environment->store,
                   text_join(context->arena, causes, "; "));
    }
    if (pruning.dropped.count)
        LIST_PUSH(context->arena, &report->stores, environment->store);
}

/* The cache goes first, since changing an environment takes a little room. */
bool op_cache_clean(Context *context, const CleanOptions *options, CleanReport *report, Error *err)
{
    Arena *arena = context->arena;
    PackageCache cache = package_cache_find(arena, &context->home, &context->events);
    CacheCleaning cleaning = {.tally = {arena, .is_dry_run = options->is_dry_run}};
    Environments environments;
    TextList seen = {0};
    *report = (CleanReport){0};
    if (!environments_find(context, &environments, err) ||
        !cache_empty(&cache, &cleaning.tally, &report->cached_packages, err) ||
        !cache_clean(arena, context->home.cache, options->removes_toolchains, &context->events,
                     &cleaning, err))
        return false;
    FOR_EACH (const Environment, environment, environments) {
        const char *real = os_real_path(arena, environment->store);
        if (!real || text_list_has(seen, real) || !os_can_write(real))
            continue;
        LIST_PUSH(arena, &seen, real);
        environment_clean(context, environment, &cleaning.tally, report);
    }
    report->size = tally_size(&cleaning.tally);
    report->has_kept_toolchains = cleaning.has_kept_toolchains;
    return true;
}
