#include "build/build.h"

#include "base/path.h"
#include "build/audit.h"
#include "build/steps.h"
#include "build/terms.h"
#include "format/manifest.h"
#include "solve/fit.h"

static bool modules_check(Arena *arena, const Manifest *manifest, Error *err)
{
    FOR_EACH (Text, module, manifest->build.provides.modules) {
        bool is_there = false;
        FOR_EACH (const PackageFile, file, manifest->files)
            is_there = is_there ||
                       text_starts_with(file->path, text_format(arena, "python/%s.", *module)) ||
                       text_equal(file->path, text_format(arena, "python/%s/__init__.py", *module));
        if (!is_there) {
            error_set(err, ERROR_OTHER, "it provides the module `%s`, and has no such file",
                      *module);
            return fail_with_hint(err, "put `python/%s.py` or `python/%s/__init__.py` in `files`",
                                  *module, *module);
        }
    }
    return true;
}

static bool manifest_make(const BuildJob *job, const char *folder, Manifest *manifest, Error *err)
{
    Arena *arena = job->arena;
    const Recipe *recipe = &job->recipe;
    *manifest = (Manifest){recipe->build, recipe->summary, recipe->license,
                           .recipe_digest = recipe->digest};
    manifest->build.needs = job->cell ? terms_for_cell(arena, recipe, job->cell)
                                      : terms_for_host(arena, recipe, job->host);
    if (!os_make_folders(folder, err) || !gather_files(job, folder, err) ||
        !compile_libraries(job, folder, &manifest->toolchain, err) ||
        !gather_list(arena, folder, &manifest->files, err) ||
        !modules_check(arena, manifest, err) || !audit_build(arena, folder, manifest, err))
        return false;
    manifest->build.label = job->cell && job->cell->os
                                ? terms_cell_label(arena, recipe, job->cell)
                                : terms_label(arena, recipe, manifest->build.needs);
    /* What no client would accept is refused here, by the client's own parser. */
    return manifest_parse(arena, manifest_print(arena, manifest), manifest, err);
}

/* On a copy of the package, so that a test cannot change what is packed. */
static bool test_run(const BuildJob *job, const char *folder, const char *copy, Product *product,
                     Error *err)
{
    Arena *arena = job->arena;
    Fitting fitting = fitting_make(arena, job->host);
    Misfit misfit = fit_check(&fitting, &product->manifest.build);
    if (!job->python || misfit.fact) {
        event_emit(job->events, EVENT_NOTE, "the recipe's test was not run: %s%s",
                   misfit.fact ? "the build " : "there is no Python",
                   misfit.fact ? misfit.reason : "");
        return true;
    }
    FOR_EACH (const PackageFile, file, product->manifest.files) {
        const char *to = path_join(arena, copy, file->path);
        if (!os_make_folders(path_parent(arena, to), err) ||
            !os_copy_file(path_join(arena, folder, file->path), to, err))
            return false;
    }
    OsCommand command = {.folder = path_parent(arena, copy)};
    OsOutcome outcome;
    LIST_PUSH(arena, &command.arguments, job->python);
    LIST_PUSH(arena, &command.arguments, "-B");
    LIST_PUSH(arena, &command.arguments, path_join(arena, job->recipe_folder, job->recipe.test));
    LIST_PUSH(arena, &command.variables, text_format(arena, "PYTHONPATH=%s/python", copy));
    return product->is_tested = step_run(job, &command, "the recipe's test", &outcome, err);
}

static bool build_in(const BuildJob *job, const char *work, Product *product, Error *err)
{
    Arena *arena = job->arena;
    const char *folder = path_join(arena, work, "package");
    if (!manifest_make(job, folder, &product->manifest, err) ||
        (job->recipe.test &&
         !test_run(job, folder, path_join(arena, work, "tested"), product, err)))
        return false;
    product->path =
        path_join(arena, job->out_folder, build_file_name(arena, &product->manifest.build));
    return pack_archive(arena, folder, &product->manifest, product->path, err);
}

bool build_run(const BuildJob *job, Product *product, Error *err)
{
    const char *work;
    *product = (Product){0};
    if (!os_make_unique_folder(job->arena, os_temporary_folder(job->arena), &work, err))
        return false;
    bool ok = build_in(job, work, product, err);
    os_discard(work);
    return ok || fail_while(err, "could not build `%s`", job->recipe.build.name);
}
