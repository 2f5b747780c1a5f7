#include "engine/carried.h"

#include "base/path.h"
#include "model/library_pin.h"
#include "model/name.h"

#include <string.h>

/* The folders of recipes/ that cmake/catalogue.cmake picks. */
extern const NamedFiles catalogue_files;

static NamedFiles files_below(Arena *arena, const char *folder)
{
    NamedFiles files = {0};
    FOR_EACH (const NamedFile, file, catalogue_files)
        if (path_is_within(file->path, folder))
            LIST_PUSH(arena, &files, (NamedFile){file->path + strlen(folder) + 1, file->contents});
    return files;
}

/* The tests see to it that each can be read. */
CarriedRecipes carried_list(Arena *arena)
{
    CarriedRecipes all = {0};
    FOR_EACH (const NamedFile, file, catalogue_files) {
        CarriedRecipe carried;
        Error unreadable;
        if (!text_equal(strchr(file->path, '/'), "/" RECIPE_NAME) ||
            !recipe_parse(arena, file->contents, &carried.recipe, &unreadable))
            continue;
        carried.files = files_below(arena, path_parent(arena, file->path));
        LIST_PUSH(arena, &all, carried);
    }
    return all;
}

const CarriedRecipe *carried_find(Arena *arena, const char *name)
{
    CarriedRecipes all = carried_list(arena);
    return LIST_FIND(all, CarriedRecipe, recipe.build.name, name_fold(arena, name));
}

CatalogueEntry carried_entry(Arena *arena, const Recipe *recipe)
{
    const Build *build = &recipe->build;
    CatalogueEntry entry = {build->name, .summary = recipe->summary ? recipe->summary : "",
                            .speeds_up = provides_speeds_up(arena, &build->provides)};
    catalogue_entry_describe(arena, &entry, build);
    entry.keywords = recipe->keywords;
    return entry;
}

const char *carried_other_version(Context *context, const Recipe *recipe)
{
    LibraryPin pin = library_pin_of(context->arena, &recipe->build);
    if (!pin.name || !context->host)
        return NULL;
    context_find_library(context, pin.name);
    const char *actual = library_version_on(context->host, pin.name);
    return actual && !library_versions_match(context->arena, actual, pin.version) ? actual : NULL;
}

bool carried_runs_gpu_code(const Host *host)
{
    return host->gpus.count && (!host->torch || host->torch_cuda);
}

bool carried_lacks_gpu(const Context *context, const Recipe *recipe)
{
    return recipe->needs_gpu && context->host && !carried_runs_gpu_code(context->host);
}

static const char *carried_advice(Context *context, const Recipe *recipe)
{
    Arena *arena = context->arena;
    const char *command =
        context_command(context, text_format(arena, "build %s", recipe->build.name));
    if (carried_lacks_gpu(context, recipe))
        return text_format(
            arena, "it has only CUDA code, so %s needs a GPU and a torch for CUDA, or `--cell ID`",
            command);
    if (!carried_other_version(context, recipe))
        return text_format(arena,
                           "%s makes a build with the pinned toolchain, and prints the command "
                           "that installs it",
                           command);
    return text_format(arena,
                       "qpkg's own recipe is for another version: after `pip install %s`, "
                       "%s makes a build with the pinned toolchain",
                       requirement_text(recipe->build.needs, "library"), command);
}

/* A recipe is built for the machine in hand, and so is no way out for another. */
void carried_advise(Context *context, const Spec *spec, Error *err)
{
    Arena *arena = context->arena;
    const CarriedRecipe *carried = carried_find(arena, spec->name);
    if (!carried || context->host_file || (context->host && !context->host_to_complete) ||
        !range_contains(&spec->range, &carried->recipe.build.version))
        return;
    const char *advice = carried_advice(context, &carried->recipe);
    const char *earlier = text_copy(arena, err->hint);
    const char *library = requirement_text(carried->recipe.build.needs, "library");
    bool is_for_other = carried_other_version(context, &carried->recipe) != NULL;
    /* With the recipe's version of the library, a registry's build would fit too. */
    if (is_for_other && strstr(earlier, text_format(arena, "`pip install %s`", library)))
        return;
    err->hint[0] = '\0';
    if (!earlier[0])
        error_hint(err, "%s", advice);
    else if (is_for_other || context->lacks_public || err->kind == ERROR_UNREACHABLE)
        error_hint(err, "%s; or %s", earlier, advice);
    else
        error_hint(err, "%s; or %s", advice, earlier);
}
