#include "builder/narrow.h"

#include "base/path.h"
#include "format/recipe_extensions.h"
#include "model/gpu.h"

static const char *gpu_of(Arena *arena, const char *target)
{
    return capability_text(arena, numbers_part(target, 0));
}

static TextList gpus_of(Arena *arena, CudaCode code)
{
    TextList gpus = {0};
    FOR_EACH (Text, target, code.sm)
        text_list_add_once(arena, &gpus, gpu_of(arena, *target));
    FOR_EACH (Text, target, code.ptx)
        text_list_add_once(arena, &gpus, gpu_of(arena, *target));
    return gpus;
}

CudaCode narrow_gpu_code(Arena *arena, const RecipeExtension *extension, CudaCode gpus)
{
    CudaCode code = {gpus.toolkit, .optional = gpus.optional};
    if (extension->gpus.count == 0)
        return gpus;
    FOR_EACH (Text, target, gpus.sm)
        if (text_list_has(extension->gpus, gpu_of(arena, *target)))
            LIST_PUSH(arena, &code.sm, *target);
    /* No later GPU gets this module, so PTX beside a cubin would never run. */
    FOR_EACH (Text, target, gpus.ptx)
        if (text_list_has(extension->gpus, gpu_of(arena, *target)) &&
            !text_list_has(code.sm, *target))
            LIST_PUSH(arena, &code.ptx, *target);
    return code;
}

static const char *module_path(Arena *arena, const char *module)
{
    return path_join(arena, "python", text_replace(arena, module, ".", "/"));
}

static void extension_keep(Arena *arena, RecipeExtension extension, const CudaCode *gpus,
                           Recipe *narrow)
{
    if (extension.uses_cuda && !gpus)
        return;
    if (gpus && extension.gpus.count) {
        extension.gpus = gpus_of(arena, narrow_gpu_code(arena, &extension, *gpus));
        if (extension.gpus.count == 0)
            return;
    }
    LIST_PUSH(arena, &narrow->extensions, extension);
    narrow->uses_cuda = narrow->uses_cuda || extension.uses_cuda;
    narrow->has_gpu_code = narrow->has_gpu_code || recipe_extension_has_gpu_code(&extension);
    if (extension.is_variant)
        text_list_add_once(arena, &narrow->on_demand,
                           text_format(arena, "%s%s", module_path(arena, extension.module),
                                       extension.is_python_module ? ".*" : "-operators.*"));
}

static bool has_extension_in(Arena *arena, const Recipe *recipe, const char *path)
{
    FOR_EACH (const RecipeExtension, extension, recipe->extensions)
        if (path_is_within(module_path(arena, extension->module), path))
            return true;
    return false;
}

/* Whether it is an extension that was left out, or a package that held nothing but those. */
static bool is_left_out(Arena *arena, const Recipe *whole, const Recipe *narrow, const char *module)
{
    const char *path = module_path(arena, module);
    if (!has_extension_in(arena, whole, path) || has_extension_in(arena, narrow, path))
        return false;
    if (LIST_FIND(whole->extensions, RecipeExtension, module, module))
        return true;
    FOR_EACH (const RecipeFiles, files, whole->files)
        if (path_is_within(files->into, path) || path_is_within(path, files->into))
            return false;
    return true;
}

static Provides provides_narrow(Arena *arena, const Recipe *whole, const Recipe *narrow)
{
    const Provides *all = &whole->build.provides;
    Provides kept = {.applications = all->applications};
    FOR_EACH (Text, module, all->modules)
        if (!is_left_out(arena, whole, narrow, *module))
            LIST_PUSH(arena, &kept.modules, *module);
    FOR_EACH (const JitExtension, entry, all->jit)
        if (!is_left_out(arena, whole, narrow, entry->module))
            LIST_PUSH(arena, &kept.jit, *entry);
    FOR_EACH (const Adapter, adapter, all->adapters)
        if (!is_left_out(arena, whole, narrow, adapter->module))
            LIST_PUSH(arena, &kept.adapters, *adapter);
    return kept;
}

Recipe narrow_recipe(Arena *arena, const Recipe *recipe, const CudaCode *gpus)
{
    Recipe narrow = *recipe;
    if (!gpus || recipe->extensions.count)
        narrow.uses_cuda = narrow.has_gpu_code = false;
    narrow.extensions = (Recipe){0}.extensions;
    narrow.on_demand = (TextList){0};
    text_list_add_all(arena, &narrow.on_demand, recipe->on_demand);
    FOR_EACH (const RecipeExtension, extension, recipe->extensions)
        extension_keep(arena, *extension, gpus, &narrow);
    narrow.build.provides = provides_narrow(arena, recipe, &narrow);
    return narrow;
}
