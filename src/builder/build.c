#include "builder/build.h"

#include "audit/audit.h"
#include "base/path.h"
#include "builder/build_requires.h"
#include "builder/contents.h"
#include "builder/kinds/kinds.h"
#include "builder/kinds/wheel_file.h"
#include "builder/recipe_test.h"
#include "builder/requirements.h"
#include "builder/toolchain/cpu.h"
#include "builder/toolchain/flags.h"
#include "builder/toolchain/setup.h"
#include "builder/toolchain/torch.h"
#include "format/manifest.h"
#include "probe/probe.h"
#include "wrap/crypto.h"

static const Kind copies_only = {0};
static const Kind *const kinds[] = {
    [RECIPE_C] = &kind_c_library,
    [RECIPE_PYTHON] = &copies_only,
    [RECIPE_EXTENSION] = &kind_torch_extension,
    [RECIPE_CMAKE] = &kind_cmake,
    [RECIPE_WHEEL] = &kind_wheel,
};
_Static_assert(COUNT_OF(kinds) == RECIPE_KIND_COUNT, "each kind of recipe needs a row");

static bool module_check(Arena *arena, PackageFiles files, const char *module, Error *err)
{
    const char *path = path_join(arena, "python", text_replace(arena, module, ".", "/"));
    const char *patterns = text_format(arena, "%s.* %s_d.*pyd %s/__init__.py", path, path, path);
    bool is_there = false;
    FOR_EACH (const PackageFile, file, files) {
        /* It would hide what other packages put in that namespace. */
        if (text_matches(file->path, "python/*/__init__.*") &&
            path_is_within(path_parent(arena, path), path_parent(arena, file->path))) {
            error_set(err, ERROR_OTHER, "`%s` is in no namespace package, since it has `%s`",
                      module, file->path);
            return fail_with_hint(err, "leave that file out, or provide the whole package");
        }
        is_there = is_there || (text_starts_with(file->path, path) &&
                                text_matches_any(arena, file->path, patterns));
    }
    if (is_there)
        return true;
    error_set(err, ERROR_OTHER, "it provides the module `%s`, and has no such file", module);
    return fail_with_hint(err,
                          "put `%s.py` or `%s/__init__.py` in `files`; of a namespace package, "
                          "provide the modules in it, as `%s.NAME`",
                          path, path, module);
}

/* Those that were found in a wheel need no check. */
static bool modules_check(Arena *arena, const Recipe *recipe, const Manifest *manifest, Error *err)
{
    FOR_EACH (Text, module, recipe->build.provides.modules)
        if (!recipe->wheel.file && !module_check(arena, manifest->files, *module, err))
            return false;
    return true;
}

static bool applications_check(Arena *arena, const char *folder, const Build *build, Error *err)
{
    FOR_EACH (Text, name, build->provides.applications) {
        if (!os_is_file(text_format(arena, "%s/beam/%s/mix.exs", folder, *name))) {
            error_set(err, ERROR_OTHER, "it provides the application `%s`, and has no such project",
                      *name);
            return fail_with_hint(err, "put `beam/%s/mix.exs` in `files`", *name);
        }
    }
    return true;
}

/* A linker lets a library leave symbols undefined, and a CUDA build's test seldom runs. */
static bool imports_check(const BuildJob *job, const Manifest *manifest, Error *err)
{
    const char *lack = NULL;
    if (job->recipe.uses_torch && !cell_is_cross(job->cell) &&
        !probe_imports(job->arena, job->environment, &manifest->imports, &lack, err))
        return false;
    if (!lack)
        return true;
    error_set(err, ERROR_OTHER, "it %s", lack);
    return fail_with_hint(err, "is a source or a library missing from the recipe?");
}

static bool recipe_has_flag(const Recipe *recipe, const char *flag)
{
    FOR_EACH (const RecipeExtension, extension, recipe->extensions)
        if (!text_list_has(extension->flags, flag) && !text_list_has(extension->cuda_flags, flag))
            return false;
    return true;
}

/* Outside a cell, compilers take flags from variables. A fingerprint knows only the recipe's. */
static bool variables_check(const BuildJob *job, Manifest *manifest, Error *err)
{
    Arena *arena = job->arena;
    TextList names = TEXT_LIST("CXX", "CL", "_CL_", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS");
    FOR_EACH (Text, name, names) {
        const char *value = os_variable(arena, *name);
        TextList words = flags_split(arena, value ? value : "");
        if (!cpu_require(job, words, manifest, err))
            return fail_while(err, "could not accept the flags in %s", *name);
        FOR_EACH (Text, word, words) {
            if (job->recipe.build.provides.jit.count && flags_may_change_results(arena, *word) &&
                !recipe_has_flag(&job->recipe, *word)) {
                error_set(err, ERROR_OTHER, "%s has `%s`, which the recorded call did not have",
                          *name, *word);
                return fail_with_hint(err, "take it out of that variable, or give `--cell`");
            }
        }
    }
    return true;
}

static AuditOptions audit_options(const BuildJob *job)
{
    const Recipe *recipe = &job->recipe;
    bool is_for_gpu = recipe->uses_cuda || (job->cell && job->cell->cuda);
    return (AuditOptions){job->events, recipe->on_demand, .is_foreign = recipe->wheel.file != NULL,
                          .is_wheel = recipe->kind == RECIPE_WHEEL,
                          .omits_gpu_code = recipe->can_use_gpu && !is_for_gpu};
}

static bool package_make(const BuildJob *job, const Kind *kind, BuildResult *result, Error *err)
{
    Arena *arena = job->arena;
    const Recipe *recipe = &job->recipe;
    const char *folder = result->folder;
    Manifest *manifest = &result->manifest;
    Build *build = &manifest->build;
    *manifest = (Manifest){recipe->build, recipe->summary, recipe->license, recipe->keywords,
                           .recipe_digest = recipe->digest};
    manifest->sources_digest = result->sources.size ? crypto_digest(arena, result->sources) : NULL;
    const AuditOptions audit = audit_options(job);
    build->borrows = recipe->borrows;
    build->needs = job->cell ? requirements_for_cell(arena, recipe, job->cell)
                             : requirements_for_host(arena, recipe, job->host);
    if ((kind->reads_variables && !job->cell && !variables_check(job, manifest, err)) ||
        !os_make_folders(folder, err) || !contents_copy(job, folder, err) ||
        (kind->compile && !kind->compile(job, folder, manifest, err)) ||
        !contents_list(arena, folder, &manifest->files, err) ||
        !modules_check(arena, recipe, manifest, err) ||
        !applications_check(arena, folder, build, err) ||
        !audit_build(arena, folder, &audit, manifest, err) || !imports_check(job, manifest, err))
        return false;
    build->label = job->cell && job->cell->os ? requirements_cell_label(arena, recipe, job->cell)
                                              : requirements_label(arena, recipe, build->needs);
    /* What no client would accept is refused here, by the client's own parser. */
    return manifest_parse(arena, manifest_print(arena, manifest), manifest, err);
}

bool build_run(BuildJob job, BuildResult *result, Error *err)
{
    *result = (BuildResult){.folder = path_join(job.arena, job.work, "package")};
    if (job.recipe.wheel.file)
        return wheel_file_take(&job, result->folder, err) &&
               package_make(&job, &copies_only, result, err);
    const char *unanswered = provides_unanswered(&job.recipe.build.provides);
    if (unanswered)
        event_emit(job.events, EVENT_WARNING,
                   "`%s` has only a `v1` fingerprint, which answers no call; record the script "
                   "again with `qpkg new --from-jit`",
                   unanswered);
    const Kind *kind = kinds[job.recipe.kind];
    CompilerInputs inputs = {0};
    if (kind->list_inputs)
        kind->list_inputs(job.arena, &job.recipe, &inputs);
    /* Unusable processor flags are refused before any toolchain is fetched. */
    return job_prepare(&job, err) && clean_copy_make(&job, &inputs, &result->sources, err) &&
           cpu_require(&job, inputs.flags, &(Manifest){0}, err) &&
           (!job.cell || setup_cell(&job, err)) &&
           (!job.recipe.uses_torch || torch_prepare(&job, err)) &&
           build_requires_apply(&job, err) && package_make(&job, kind, result, err) &&
           (!job.recipe.test || recipe_test_run(&job, result, err));
}
