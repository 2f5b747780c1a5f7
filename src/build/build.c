#include "build/build.h"

#include "base/path.h"
#include "build/audit.h"
#include "build/cell.h"
#include "build/steps.h"
#include "format/manifest.h"
#include "solve/fit.h"

#include <inttypes.h>
#include <string.h>

/* Before the audit: what the recipe and the cell declare, and for compiled code the platform. */
static Requirements needs_declare(const BuildJob *job)
{
    Requirements needs = {0};
    if (job->recipe.kind == RECIPE_C) {
        const char *os = job->cell ? job->cell->os : job->host->os;
        const char *arch = job->cell ? job->cell->arch : job->host->arch;
        requirement_set(job->arena, &needs, (Requirement){"os", .text = os});
        requirement_set(job->arena, &needs, (Requirement){"arch", .text = arch});
    }
    FOR_EACH (const Requirement, need, job->recipe.build.needs)
        requirement_set(job->arena, &needs, *need);
    const CudaCode *code = cell_gpu_code(job);
    if (code)
        requirement_set(job->arena, &needs, (Requirement){"cuda", SHAPE_CUDA, .cuda = *code});
    return needs;
}

/* Tells a version's builds apart, as `linux-x86_64-torch2.5-cp311-cuda12`. Nothing parses it. */
static const char *label_make(const BuildJob *job, const Build *build)
{
    static const char *const parts[][2] = {
        {"os", ""},
        {"arch", ""},
        {"torch", "torch"},
        {"torch_exact", "torch"},
        {"torch_stable", "stable"},
        {"python_abi", ""},
        {"python_abi3", "abi3-"},
    };
    Arena *arena = job->arena;
    TextList words = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const char *value = requirement_text(build->needs, parts[i][0]);
        if (value)
            LIST_PUSH(arena, &words, text_format(arena, "%s%s", parts[i][1], value));
    }
    const Requirement *abi = requirement_find(build->needs, "torch_cxx11_abi", SHAPE_FLAG);
    const Requirement *cpu = requirement_find(build->needs, "cpu", SHAPE_LIST);
    const CudaCode *cuda = build_cuda(build);
    if (abi && !abi->flag)
        LIST_PUSH(arena, &words, "precxx11");
    if (cpu && cpu->list.count)
        LIST_PUSH(arena, &words, text_join(arena, cpu->list, "-"));
    if (cuda)
        LIST_PUSH(arena, &words,
                  text_format(arena, "cuda%" PRId64, numbers_part(cuda->toolkit, 0)));
    else if (job->recipe.kind == RECIPE_C)
        LIST_PUSH(arena, &words, "cpu");
    char *label = text_copy(arena, words.count ? text_join(arena, words, "-") : "any");
    for (char *at = label; (at = strpbrk(at, "+!"));)
        *at = '.';
    return label;
}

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
    manifest->build.needs = needs_declare(job);
    if (!os_make_folders(folder, err) || !gather_files(job, folder, err) ||
        !compile_libraries(job, folder, &manifest->toolchain, err) ||
        !gather_list(arena, folder, &manifest->files, err) ||
        !modules_check(arena, manifest, err) || !audit_build(arena, folder, manifest, err))
        return false;
    manifest->build.label = label_make(job, &manifest->build);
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
    bool ok = cell_check(job, err) && build_in(job, work, product, err);
    os_discard(work);
    return ok || fail_while(err, "could not build `%s`", job->recipe.build.name);
}
