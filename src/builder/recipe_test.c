#include "builder/recipe_test.h"

#include "base/path.h"
#include "solve/fit.h"

bool recipe_test_run(const BuildJob *job, BuildResult *result, Error *err)
{
    Arena *arena = job->arena;
    const char *python = job->environment->python, *copy = path_join(arena, job->work, "tested");
    FitChecker checker = fit_checker_make(arena, job->host);
    Mismatch mismatch = fit_check(&checker, &result->manifest.build);
    if (result->manifest.build.borrows.count)
        mismatch =
            (Mismatch){"depends", .reason = "borrows libraries, which only an install brings"};
    if (!python || mismatch.fact) {
        event_emit(job->events, EVENT_NOTE, "the recipe's test was not run: %s%s",
                   mismatch.fact ? "the build " : "there is no Python",
                   mismatch.fact ? mismatch.reason : "");
        return true;
    }
    FOR_EACH (const PackageFile, file, result->manifest.files)
        if (!os_copy_file_with_folders(arena, path_join(arena, result->folder, file->path),
                                       path_join(arena, copy, file->path), err))
            return false;
    const char *script = path_join(arena, job->recipe_folder, job->recipe.test);
    OsCommand command = {.arguments = TEXT_LIST(python, "-B", script)};
    LIST_PUSH(arena, &command.variables, text_format(arena, "PYTHONPATH=%s/python", copy));
    job_pass_variables(arena, &command.variables, "LD_LIBRARY_PATH CUDA_VISIBLE_DEVICES");
    return result->is_tested = job_run(job, &command, "the recipe's test", NULL, err);
}
