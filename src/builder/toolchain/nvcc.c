#include "builder/toolchain/nvcc.h"

#include "base/path.h"
#include "builder/requirements.h"
#include "builder/toolchain/setup.h"
#include "model/gpu.h"

#include <inttypes.h>
#include <string.h>

/* From `Cuda compilation tools, release 12.9, V12.9.86`. */
static bool version_ask(const BuildJob *job, Nvcc *nvcc, Error *err)
{
    OsCommand command = {.arguments = TEXT_LIST(nvcc->program, "--version")};
    OsOutcome outcome;
    if (!job_run(job, &command, "asking nvcc's version", &outcome, err))
        return false;
    const char *mark = strstr(outcome.output, ", V");
    nvcc->version =
        mark ? text_slice(job->arena, mark + 3, strspn(mark + 3, DIGITS ".")) : "unknown";
    return true;
}

static bool pinned_find(const BuildJob *job, Nvcc *nvcc, Error *err)
{
    const Toolchain *toolchain = job->cell->cuda;
    const char *release = toolchain->code.toolkit, *pinned = setup_program(job, toolchain, "nvcc");
    *nvcc =
        (Nvcc){pinned ? pinned : os_find_program(job->arena, "nvcc"), .flags = toolchain->flags};
    nvcc->code = requirements_gpu_code(job->arena, &job->recipe, toolchain->code);
    if (nvcc->program && !version_ask(job, nvcc, err))
        return false;
    if (!nvcc->program)
        error_set(err, ERROR_OTHER, "there is no nvcc, and `%s` needs that of CUDA %s",
                  job->cell->id, release);
    else if (!text_starts_with(nvcc->version, text_format(job->arena, "%s.", release)))
        error_set(err, ERROR_OTHER, "`%s` is of CUDA %s, and `%s` needs CUDA %s", nvcc->program,
                  nvcc->version, job->cell->id, release);
    else
        return true;
    return fail_with_hint(err,
                          "run `ci/toolchains %s` in qpkg's sources, or put the nvcc of CUDA %s "
                          "first on PATH",
                          toolchain->name, release);
}

/* From `8.0`, `sm_90a`, `8.6+ptx` or `compute_90`. */
static bool gpu_add(Arena *arena, const char *gpu, CudaCode *code, Error *err)
{
    const char *target = gpu_target_normalise(arena, gpu);
    if (!target)
        return fail(err, "TORCH_CUDA_ARCH_LIST has `%s`, which should look like 8.6 or 9.0+PTX",
                    gpu);
    bool is_ptx_alone = text_starts_with(gpu, "compute_");
    if (!is_ptx_alone)
        text_list_add_once(arena, &code->sm, target);
    if (is_ptx_alone || text_ends_with(gpu, "+ptx"))
        text_list_add_once(arena, &code->ptx, target);
    return true;
}

bool nvcc_own_gpus(const BuildJob *job, CudaCode *code, Error *err)
{
    const char *chosen = os_variable(job->arena, "TORCH_CUDA_ARCH_LIST");
    TextList gpus = gpu_list_split(job->arena, chosen ? chosen : "native");
    if (gpus.count == 1 && text_equal(gpus.items[0], "native"))
        gpus = job->host->gpus;
    FOR_EACH (Text, gpu, gpus)
        if (!gpu_add(job->arena, *gpu, code, err))
            return false;
    return true;
}

static bool own_gpus_choose(const BuildJob *job, CudaCode *code, Error *err)
{
    code->optional = !job->recipe.needs_gpu;
    if (!nvcc_own_gpus(job, code, err))
        return false;
    if (code->sm.count || code->ptx.count || !job->recipe.has_gpu_code)
        return true;
    error_set(err, ERROR_OTHER, "this machine has no GPU to say which ones to compile for");
    return fail_with_hint(err,
                          "give `--cell`, or name them as in TORCH_CUDA_ARCH_LIST='8.0 9.0+PTX'");
}

static bool own_find(const BuildJob *job, Nvcc *nvcc, Error *err)
{
    Arena *arena = job->arena;
    const char *home = os_variable(arena, "CUDA_HOME"), *needed = job->host->torch_cuda;
    *nvcc = (Nvcc){.program =
                       os_find_program(arena, home ? path_join(arena, home, "bin/nvcc") : "nvcc")};
    if (nvcc->program && !version_ask(job, nvcc, err))
        return false;
    if (!nvcc->program || numbers_part(nvcc->version, 0) != numbers_part(needed, 0)) {
        error_set(err, ERROR_OTHER, "this torch is for CUDA %s, and %s", needed,
                  nvcc->program
                      ? text_format(arena, "`%s` is of CUDA %s", nvcc->program, nvcc->version)
                      : "there is no nvcc");
        return fail_with_hint(
            err, "name a toolkit of that major version in CUDA_HOME, or give `--cell`");
    }
    nvcc->code.toolkit = text_format(arena, "%" PRId64 ".%" PRId64, numbers_part(nvcc->version, 0),
                                     numbers_part(nvcc->version, 1));
    return own_gpus_choose(job, &nvcc->code, err);
}

bool nvcc_find(const BuildJob *job, Nvcc *nvcc, Error *err)
{
    return job->cell ? pinned_find(job, nvcc, err) : own_find(job, nvcc, err);
}

bool nvcc_ask_top(const BuildJob *job, const Nvcc *nvcc, TextList host_compiler, const char **top,
                  Error *err)
{
    Arena *arena = job->arena;
    OsCommand command = {.arguments = TEXT_LIST(nvcc->program, "--dryrun", "-c", "none.cu")};
    OsOutcome outcome;
    text_list_add_all(arena, &command.arguments, host_compiler);
    if (!job_run(job, &command, "asking where nvcc's toolkit is", &outcome, err))
        return false;
    /* A distribution's nvcc names none, and has its files in the system's folders. */
    const char *line =
        strstr(text_format(arena, "%s%s", outcome.output, outcome.errors), "#$ TOP=");
    const char *folder = line ? line + strlen("#$ TOP=") : "/usr";
    *top = os_absolute_path(arena, text_slice(arena, folder, strcspn(folder, "\r\n")));
    return true;
}

const char *nvcc_add_name(Arena *arena, const Nvcc *nvcc, const char *name)
{
    return nvcc->program ? text_format(arena, "%s; nvcc %s", name, nvcc->version) : name;
}

TextList nvcc_flags_without_threads(Arena *arena, TextList flags)
{
    TextList kept = {0};
    for (size_t i = 0; i < flags.count; i++) {
        const char *flag = flags.items[i];
        if (text_matches_any(arena, flag, "--threads -t"))
            i++;
        else if (!text_starts_with(flag, "--threads=") &&
                 !(text_starts_with(flag, "-t") && text_is_made_of(flag + 2, "=" DIGITS)))
            LIST_PUSH(arena, &kept, flag);
    }
    return kept;
}

/* Most of nvcc's time goes to making PTX, so one major's cubins may share that of its first. */
static TextList options_start(Arena *arena, const Nvcc *nvcc, bool shares_ptx)
{
    TextList options = {0};
    const char *first = NULL;
    text_list_add_all(arena, &options, nvcc->flags);
    FOR_EACH (Text, target, nvcc->code.sm) {
        if (!first || !shares_ptx || numbers_part(first, 0) / 10 != numbers_part(*target, 0) / 10)
            first = *target;
        LIST_PUSH(arena, &options,
                  text_format(arena, "-gencode=arch=compute_%s,code=sm_%s", first, *target));
    }
    FOR_EACH (Text, target, nvcc->code.ptx)
        LIST_PUSH(arena, &options,
                  text_format(arena, "-gencode=arch=compute_%s,code=compute_%s", *target, *target));
    return options;
}

TextList nvcc_options(Arena *arena, const Nvcc *nvcc, const RecipeLibrary *library)
{
    TextList options = options_start(arena, nvcc, true);
    text_list_add_prefixed(arena, &options, "-I", library->include);
    text_list_add_all(arena, &options, library->cuda.flags);
    return options;
}

TextList nvcc_object_options(Arena *arena, const Nvcc *nvcc, const char *name)
{
    TextList options = options_start(arena, nvcc, false);
    TEXT_LIST_ADD(arena, &options, text_format(arena, "-Xcicc=--orig_src_path_name,%s", name),
                  text_format(arena, "-Xcudafe=--orig_src_path_name,%s", name));
    if (numbers_compare(nvcc->version, "12.9") >= 0)
        LIST_PUSH(arena, &options, text_format(arena, "--frandom-seed=%s", name));
    return options;
}
