/* Finds the nvcc that a cell pins, and words its command. */
#include "build/nvcc.h"

#include "build/cell.h"
#include "build/terms.h"
#include "model/version.h"

#include <string.h>

static const char *program_find(Arena *arena, const Toolchain *toolchain)
{
    const char *pinned = cell_pinned_program(arena, toolchain->name, "nvcc");
    const char *found = pinned ? pinned : os_find_program(arena, "nvcc");
    return found ? os_absolute_path(arena, found) : NULL;
}

static bool fail_without_toolchain(const Toolchain *toolchain, Error *err)
{
    return fail_with_hint(err,
                          "run `ci/toolchains %s` in qpkg's sources, or put the nvcc of CUDA %s "
                          "first on PATH",
                          toolchain->name, toolchain->code.toolkit);
}

/* From `Cuda compilation tools, release 12.9, V12.9.86`. */
static const char *version_read(Arena *arena, const char *output)
{
    const char *mark = strstr(output, ", V");
    return mark ? text_slice(arena, mark + 3, strspn(mark + 3, DIGITS ".")) : "";
}

bool nvcc_find(const BuildJob *job, Nvcc *nvcc, Error *err)
{
    const Toolchain *toolchain = job->cell->cuda;
    const char *release = toolchain->code.toolkit;
    *nvcc = (Nvcc){.program = program_find(job->arena, toolchain), .toolchain = toolchain};
    nvcc->code = terms_gpu_code(job->arena, &job->recipe, toolchain->code);
    if (!nvcc->program) {
        error_set(err, ERROR_OTHER, "there is no nvcc, and `%s` needs that of CUDA %s",
                  job->cell->id, release);
        return fail_without_toolchain(toolchain, err);
    }
    OsCommand command = {0};
    OsOutcome outcome;
    LIST_PUSH(job->arena, &command.arguments, nvcc->program);
    LIST_PUSH(job->arena, &command.arguments, "--version");
    if (!step_run(job, &command, "asking nvcc's version", &outcome, err))
        return false;
    nvcc->version = version_read(job->arena, outcome.output);
    if (text_starts_with(nvcc->version, text_format(job->arena, "%s.", release)))
        return true;
    error_set(err, ERROR_OTHER, "`%s` is of CUDA %s, and `%s` needs CUDA %s", nvcc->program,
              nvcc->version[0] ? nvcc->version : "unknown", job->cell->id, release);
    return fail_without_toolchain(toolchain, err);
}

/* Most of nvcc's time goes to making PTX, so the cubins of one major share that of its first. */
static void targets_add(Arena *arena, TextList *options, const CudaCode *code)
{
    const char *first = NULL;
    FOR_EACH (Text, target, code->sm) {
        if (!first || numbers_part(first, 0) / 10 != numbers_part(*target, 0) / 10)
            first = *target;
        LIST_PUSH(arena, options,
                  text_format(arena, "-gencode=arch=compute_%s,code=sm_%s", first, *target));
    }
    FOR_EACH (Text, target, code->ptx)
        LIST_PUSH(arena, options,
                  text_format(arena, "-gencode=arch=compute_%s,code=compute_%s", *target, *target));
}

TextList nvcc_options(Arena *arena, const Nvcc *nvcc, const RecipeLibrary *library)
{
    TextList options = {0};
    step_add_words(arena, &options, "", nvcc->toolchain->flags);
    targets_add(arena, &options, &nvcc->code);
    step_add_words(arena, &options, "-I", library->include);
    step_add_words(arena, &options, "", library->cuda.flags);
    return options;
}
