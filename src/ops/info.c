#include "ops/info.h"

#include "engine/find.h"
#include "engine/operand.h"
#include "solve/fit.h"
#include "store/store.h"

#include <string.h>

static int compare_newest_first(const void *a, const void *b)
{
    const Build *x = *(const BuildRef *)a, *y = *(const BuildRef *)b;
    int order = version_compare(&y->version, &x->version);
    order = order ? order : strcmp(x->label, y->label);
    return order ? order : (x->revision < y->revision) - (x->revision > y->revision);
}

static bool index_get(Context *context, const char *name, PackageInfo *info, Error *err)
{
    const Build *installed = info->installed;
    if (!installed || installed->registry || context->only_registry)
        return find_index(context, name, context->only_registry ? NULL : installed, &info->index,
                          err);
    Manifest manifest;
    if (!store_read_manifest(context->arena, context->environment, installed, &manifest, err))
        return false;
    info->index = (Index){name, manifest.summary, manifest.license, .keywords = manifest.keywords};
    LIST_PUSH(context->arena, &info->index.builds, installed);
    return true;
}

/* Offline, it does without the shards that were never fetched, unless that leaves none. */
static bool builds_load(Context *context, Index *index, Error *err)
{
    Shards loaded = {0};
    FOR_EACH (Shard, shard, index->shards) {
        if (shard_load(shard, err))
            LIST_PUSH(context->arena, &loaded, *shard);
        else if (!context->is_offline || err->kind != ERROR_UNREACHABLE)
            return false;
    }
    if (loaded.count == 0 && index->shards.count)
        return false;
    if (loaded.count < index->shards.count)
        event_emit(&context->events, EVENT_WARNING,
                   "%zu of its %zu versions were never fetched, so `--offline` leaves them out",
                   index->shards.count - loaded.count, index->shards.count);
    index->shards = loaded;
    return index_load_range(context->arena, index, &(Range){0}, &index->builds, err);
}

bool op_info(Context *context, const char *name, PackageInfo *info, Error *err)
{
    Arena *arena = context->arena;
    Generation current;
    *info = (PackageInfo){0};
    if (!operand_name(arena, name, &name, err) || !context_try_environment(context, err) ||
        !context_need_host(context, err) || !context_read_installed(context, &current, err))
        return false;
    info->installed = builds_find(current.builds, name);
    if (!index_get(context, name, info, err) || !builds_load(context, &info->index, err))
        return false;
    if (info->index.builds.count == 0)
        return find_fail_absent(context, name, err);
    LIST_SORT(&info->index.builds, compare_newest_first);
    context_find_libraries(context, info->index.builds);
    FitChecker checker = fit_checker_make(arena, context->host);
    info->fits = arena_alloc(arena, info->index.builds.count, sizeof *info->fits);
    for (size_t i = 0; i < info->index.builds.count; i++)
        info->fits[i] = !fit_check(&checker, info->index.builds.items[i]).fact;
    return true;
}
