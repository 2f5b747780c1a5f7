#include "ops/build.h"

#include "base/path.h"
#include "build/cell.h"
#include "ops/keys.h"

bool recipe_load(Arena *arena, const char *path, Recipe *recipe, const char **folder, Error *err)
{
    Bytes bytes;
    if (os_is_folder(path))
        path = path_join(arena, path, RECIPE_NAME);
    *folder = path_parent(arena, os_absolute_path(arena, path));
    if (!os_read_file(arena, path, MIB, &bytes, err))
        return fail_with_hint(err, "give a `" RECIPE_NAME "`, or the folder that holds one");
    return recipe_parse(arena, bytes, recipe, err) ||
           fail_while(err, "could not read the recipe `%s`", path);
}

static const char *fatbin_cache_find(Arena *arena)
{
    const char *chosen = os_variable(arena, "QPKG_FATBIN_CACHE"), *cache = home_find(arena).cache;
    return chosen ? chosen : cache ? path_join(arena, cache, "fatbins") : NULL;
}

bool op_build(Context *context, const BuildOrder *order, Product *product, Error *err)
{
    BuildJob job = {context->arena, &context->events, .out_folder = order->out_folder};
    Matrix matrix;
    SecretKeys keys;
    if (!matrix_load(job.arena, order->matrix, &matrix, err) ||
        !recipe_load(job.arena, order->recipe, &job.recipe, &job.recipe_folder, err) ||
        !cell_choose(job.arena, &matrix, &job.recipe, order->cell, &job.cell, err) ||
        !context_need_host(context, err) || !keys_load_secret(context, order->keys, &keys, err))
        return false;
    job.fatbin_cache = fatbin_cache_find(context->arena);
    job.host = context->host;
    job.python = context->environment->python;
    return build_run(&job, product, err) &&
           keys_note_test(context->arena, product->path, product->is_tested, err) &&
           (keys.count == 0 || op_sign(context, (TextList){&product->path, 1, 1}, keys.items, err));
}
