#include "builder/recipe_test.h"

#include "builder/python_packages.h"
#include "builder/test_venv.h"
#include "model/library_pin.h"
#include "probe/distributions.h"
#include "solve/fit.h"

/* What Python says of a module that would not load on any machine. */
#define FAULTS "*undefined*symbol* *module*export*function* SyntaxError:*"

static OsCommand python_command(const BuildJob *job, const Environment *venv)
{
    OsCommand command = {0};
    TEXT_LIST_ADD(job->arena, &command.arguments, venv->python);
    TEXT_LIST_ADD(job->arena, &command.variables, "PYTHONPATH=", "PYTHONDONTWRITEBYTECODE=1");
    job_pass_variables(job->arena, &command.variables, "LD_LIBRARY_PATH CUDA_VISIBLE_DEVICES");
    return command;
}

/* ---- Importing what cannot run here ---- */

static bool module_import(const BuildJob *job, const Environment *venv, const char *module,
                          Error *err)
{
    Arena *arena = job->arena;
    OsCommand command = python_command(job, venv);
    OsOutcome outcome = {.errors = ""};
    TEXT_LIST_ADD(arena, &command.arguments, "-c", "import sys; __import__(sys.argv[1])", module);
    TEXT_LIST_ADD(arena, &command.variables, "QPKG_NO_JIT=1");
    if (job_run(job, &command, text_format(arena, "importing `%s`", module), &outcome, err)) {
        event_emit(job->events, EVENT_NOTE, "imported `%s`, with no GPU", module);
        return true;
    }
    TextList lines = text_split(arena, outcome.errors ? outcome.errors : "", '\n');
    const char *cause = lines.count ? lines.items[lines.count - 1] : err->causes[0];
    if (text_matches_any(arena, cause, FAULTS))
        return false;
    event_emit(job->events, EVENT_NOTE, "`%s` cannot be imported on this machine: %s", module,
               cause);
    return true;
}

/* Each has a process of its own, since variants register the same operators. */
static bool modules_import(const BuildJob *job, const Environment *venv, TextList modules,
                           Error *err)
{
    TextList all = {0};
    text_list_add_all(job->arena, &all, modules);
    FOR_EACH (const RecipeExtension, extension, job->recipe.extensions)
        if (extension->uses_cuda)
            text_list_add_once(job->arena, &all, extension->module);
    FOR_EACH (Text, module, all)
        if (!module_import(job, venv, *module, err))
            return false;
    return true;
}

/* ---- The test ---- */

/* Any other package promises nothing about compiling. */
static bool forbids_jit(const BuildJob *job, const Build *build)
{
    return build->provides.jit.count || build->provides.adapters.count ||
           job->recipe.kind == RECIPE_WHEEL;
}

static bool script_run(const BuildJob *job, const PythonPackages *packages, const Environment *venv,
                       BuildResult *result, Error *err)
{
    Arena *arena = job->arena;
    OsCommand command = python_command(job, venv);
    TEXT_LIST_ADD(arena, &command.arguments, "-c", TEST_VENV_PROGRAM);
    if (job->recipe.test_requires.count)
        LIST_PUSH(arena, &command.variables, python_packages_path(job, packages));
    if (forbids_jit(job, &result->manifest.build))
        TEXT_LIST_ADD(arena, &command.variables, "QPKG_NO_JIT=1");
    result->is_tested = job_run(job, &command, "the recipe's test", NULL, err);
    TextList refusals = test_venv_refusals(arena, venv);
    if (!refusals.count || !forbids_jit(job, &result->manifest.build))
        return result->is_tested;
    error_set(err, ERROR_OTHER,
              "the recipe's test made a JIT call that the package does not answer");
    FOR_EACH (Text, reason, refusals)
        error_detail(err, "%s", *reason);
    return fail_with_hint(err, "record that call with `qpkg new --from-jit`; if it is meant to "
                               "compile, have the test set QPKG_NO_JIT=0 in `os.environ`");
}

/* The library is that of `environment`, or any when that is NULL. */
static Mismatch mismatch_find(const BuildJob *job, const Build *build,
                              const Environment *environment, bool gpu_promised)
{
    Arena *arena = job->arena;
    Host host = *job->host;
    const char *library = library_pin_of(arena, build).name;
    Distributions all =
        library && environment ? distributions_list(arena, environment) : (Distributions){0};
    const Distribution *found = LIST_FIND(all, Distribution, name, library);
    host.libraries = (TextList){0};
    if (found)
        library_pin_set(arena, &host, (LibraryPin){found->name, found->version});
    if (build->borrows.count)
        return (Mismatch){"depends", .reason = "borrows libraries, which only an install brings"};
    FitChecker checker = fit_checker_make(arena, &host);
    checker.gpu_promised = gpu_promised;
    return fit_check(&checker, build);
}

static void skip_note(const BuildJob *job, Mismatch mismatch)
{
    event_emit(job->events, EVENT_NOTE, "the recipe's test was not run: %s%s",
               mismatch.fact ? "the build " : "there is no Python",
               mismatch.fact ? mismatch.reason : "");
}

static bool fitting_test(const BuildJob *job, BuildResult *result, Error *err)
{
    const Build *build = &result->manifest.build;
    PythonPackages packages;
    Environment venv;
    if (!python_packages_get(job, job->recipe.test_requires, &packages, err))
        return fail_while(err, "could not get its `test_requires`");
    Mismatch mismatch = mismatch_find(job, build, &packages.environment, false);
    if (mismatch.fact && job->recipe.test_requires.count) {
        error_set(err, ERROR_OTHER, "with its `test_requires`, the build %s", mismatch.reason);
        return fail_with_hint(err, "name the release of `requires.library` in `test_requires`");
    }
    if (mismatch.fact) {
        skip_note(job, mismatch);
        return true;
    }
    return test_venv_make(job, result, &packages.environment, &venv, err) &&
           script_run(job, &packages, &venv, result, err) &&
           (job->host->gpus.count || modules_import(job, &venv, (TextList){0}, err));
}

bool recipe_test_run(const BuildJob *job, BuildResult *result, Error *err)
{
    const Build *build = &result->manifest.build;
    Mismatch mismatch = mismatch_find(job, build, NULL, false);
    Environment venv;
    if (job->environment->python && !mismatch.fact)
        return fitting_test(job, result, err);
    skip_note(job, mismatch);
    if (!job->environment->python || mismatch_find(job, build, NULL, true).fact)
        return true;
    return test_venv_make(job, result, job->environment, &venv, err) &&
           modules_import(job, &venv, build->provides.modules, err);
}
