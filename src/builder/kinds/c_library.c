/* The kind `c`: compiles a recipe's `libraries`. */
#include "builder/kinds/kinds.h"

#include "base/path.h"
#include "builder/sources/glob.h"
#include "builder/toolchain/cpu.h"
#include "builder/toolchain/device_code.h"

typedef struct {
    Cc cc;
    Nvcc nvcc; /* with no program outside a CUDA cell */
} Compilers;

static bool cuda_part_add(const BuildJob *job, const Compilers *compilers,
                          const RecipeLibrary *library, const char *scratch, TextList *arguments,
                          Error *err)
{
    TextList sources;
    if (!compilers->nvcc.program || library->cuda.device.count == 0)
        return true;
    if (!glob_expand(job, NULL, library->cuda.sources, &sources, err) ||
        !device_code_embed(job, &compilers->nvcc, library, scratch, &sources, err))
        return false;
    LIST_PUSH(job->arena, arguments, "-DQPKG_CUDA");
    text_list_add_all(job->arena, arguments, sources);
    cc_add_links(job->arena, &compilers->cc, arguments, library->cuda.link);
    return true;
}

/* Lets it link without what will be there only when it is loaded. */
static bool imports_add(const BuildJob *job, const Cc *cc, const RecipeLibrary *library,
                        const char *scratch, TextList *arguments, Error *err)
{
    if (library->is_nif && text_equal(cc->os, "macos"))
        TEXT_LIST_ADD(job->arena, arguments, "-undefined", "dynamic_lookup");
    if (library->imports.count)
        cc_add_own_folder(job->arena, cc, arguments);
    FOR_EACH (const RecipeImport, import, library->imports)
        if (!cc_add_stub(job, cc, import, scratch, arguments, err))
            return false;
    return true;
}

/* It runs in the source folder on relative paths, so that no path of this machine gets in, and
 * writes outside the package, since a linker may leave more than the library. */
static bool library_compile(const BuildJob *job, const Compilers *compilers,
                            const RecipeLibrary *library, const char *folder, Error *err)
{
    Arena *arena = job->arena;
    const char *name =
        (library->is_nif ? cc_nif_file : cc_library_file)(arena, &compilers->cc, library->name);
    const char *scratch = path_parent(arena, folder),
               *into = path_join(arena, folder, library->into);
    OsCommand command = {cc_library_command(arena, &compilers->cc, name),
                         .folder = job_source_folder(job)};
    TextList sources, *arguments = &command.arguments;
    if (!glob_expand(job, NULL, library->sources, &sources, err) || !os_make_folders(into, err))
        return false;
    text_list_add_prefixed(arena, arguments, "-I", library->include);
    text_list_add_all(arena, arguments, library->flags);
    text_list_add_all(arena, arguments, sources);
    if (!cuda_part_add(job, compilers, library, scratch, arguments, err) ||
        !imports_add(job, &compilers->cc, library, scratch, arguments, err))
        return false;
    cc_add_links(arena, &compilers->cc, arguments, library->link);
    if (text_equal(library->into, "lib"))
        cc_add_link_file(
            arena, &compilers->cc, arguments,
            path_join(arena, into, cc_link_file(arena, &compilers->cc, library->name)));
    TEXT_LIST_ADD(arena, arguments, "-o", path_join(arena, scratch, name));
    return job_compile(job, &command, name, err) &&
           os_rename(path_join(arena, scratch, name), path_join(arena, into, name), err);
}

static bool libraries_compile(const BuildJob *job, const char *folder, Manifest *manifest,
                              Error *err)
{
    Compilers compilers = {0};
    if (!cc_find(job, &compilers.cc, err) ||
        !cpu_require_default(job, &compilers.cc, manifest, err) ||
        (job->cell && job->cell->cuda && !nvcc_find(job, &compilers.nvcc, err)))
        return false;
    manifest->toolchain = nvcc_add_name(job->arena, &compilers.nvcc, compilers.cc.name);
    FOR_EACH (const RecipeLibrary, library, job->recipe.libraries)
        if (!cpu_require(job, library->flags, manifest, err) ||
            !library_compile(job, &compilers, library, folder, err))
            return false;
    return true;
}

static void inputs_list(Arena *arena, const Recipe *recipe, CompilerInputs *inputs)
{
    FOR_EACH (const RecipeLibrary, library, recipe->libraries) {
        text_list_add_all(arena, &inputs->patterns, library->sources);
        text_list_add_all(arena, &inputs->patterns, library->cuda.sources);
        text_list_add_all(arena, &inputs->patterns, library->cuda.device);
        text_list_add_all(arena, &inputs->flags, library->flags);
        headers_search_add(arena, &inputs->search, library->include, library->flags);
        headers_search_add(arena, &inputs->search, (TextList){0}, library->cuda.flags);
    }
}

const Kind kind_c_library = {.list_inputs = inputs_list, .compile = libraries_compile};
