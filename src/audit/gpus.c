/* The GPUs that a build has code for. */
#include "audit/checks.h"

#include "audit/libraries.h"
#include "solve/targets.h"

#include <string.h>

/* As the PTX of a build that calls the driver and brings no code, they stand for any GPU. */
#define OLDEST_TARGET "50"
#define OLDEST_TOOLKIT "11"

typedef struct {
    CudaCode code;
    const AuditedFile *first; /* that has any of it; NULL while there is none */
} GpuCode;

static int compare_targets(const void *a, const void *b)
{
    const char *first = *(const Text *)a, *second = *(const Text *)b;
    int order = numbers_compare(first, second);
    return order ? order : strcmp(first, second);
}

static const char *targets_text(Arena *arena, const CudaCode *code)
{
    TextList names = {0};
    text_list_add_prefixed(arena, &names, "sm_", code->sm);
    text_list_add_prefixed(arena, &names, "compute_", code->ptx);
    return text_join(arena, names, ", ");
}

static bool has_targets(const CudaCode *code)
{
    return code->sm.count || code->ptx.count;
}

static void toolkit_raise(CudaCode *code, const char *toolkit)
{
    if (toolkit && (!code->toolkit || numbers_compare(toolkit, code->toolkit) > 0))
        code->toolkit = toolkit;
}

static void code_widen(Arena *arena, CudaCode *code, const CudaCode *more)
{
    FOR_EACH (Text, target, more->sm)
        text_list_add_once(arena, &code->sm, *target);
    FOR_EACH (Text, target, more->ptx)
        text_list_add_once(arena, &code->ptx, *target);
    toolkit_raise(code, more->toolkit);
}

/* A GPU is served only if every fatbin serves it: any of their kernels may be launched. */
static bool code_narrow(Arena *arena, GpuCode *all, const AuditedFile *file, const CudaCode *code,
                        Error *err)
{
    CudaCode common = targets_common(arena, all->first ? &all->code : code, code);
    toolkit_raise(&common, code->toolkit);
    all->first = all->first ? all->first : file;
    if (has_targets(&common)) {
        all->code = common;
        return true;
    }
    error_set(err, ERROR_OTHER, "it has GPU code for %s, and `%s` has code for %s",
              targets_text(arena, code), all->first->path, targets_text(arena, &all->code));
    return fail_with_hint(err, "compile every `.cu` file for the same GPUs, or name in `on_demand` "
                               "what is loaded only for some");
}

CudaCode audit_gpus_reached(Arena *arena, const AuditedFile *file)
{
    CudaCode reached = {0};
    FOR_EACH (const CudaCode, code, file->fatbins)
        code_widen(arena, &reached, code);
    return reached;
}

/* A binary that somebody ships with kernels for different GPUs must choose among them itself. */
static Fatbins foreign_fatbins(const Audit *audit, const AuditedFile *file)
{
    GpuCode common = {0};
    Error ignored;
    FOR_EACH (const CudaCode, code, file->fatbins) {
        if (code_narrow(audit->arena, &common, file, code, &ignored))
            continue;
        Fatbins one = {0};
        LIST_PUSH(audit->arena, &one, audit_gpus_reached(audit->arena, file));
        return one;
    }
    return file->fatbins;
}

static bool targets_check(Arena *arena, const CudaCode *code, const CudaCode *declared, Error *err)
{
    if (!declared || targets_include(code, declared))
        return true;
    error_set(err, ERROR_OTHER, "it has GPU code for %s, and the build is for %s",
              targets_text(arena, code), targets_text(arena, declared));
    return fail_with_hint(err, "give nvcc a `-gencode` for each of those");
}

static bool toolkit_check(const CudaCode *code, const CudaCode *declared, Error *err)
{
    if (!declared || !code->toolkit || !declared->toolkit ||
        (numbers_compare(code->toolkit, declared->toolkit) <= 0 &&
         numbers_part(code->toolkit, 0) == numbers_part(declared->toolkit, 0)))
        return true;
    error_set(err, ERROR_OTHER, "its GPU code is from CUDA %s, and the build is for CUDA %s",
              code->toolkit, declared->toolkit);
    return fail_with_hint(err, "compile it with the nvcc of CUDA %s", declared->toolkit);
}

static bool file_narrow(const Audit *audit, const AuditedFile *file, const CudaCode *declared,
                        GpuCode *all, Error *err)
{
    Fatbins fatbins = audit->options->is_foreign ? foreign_fatbins(audit, file) : file->fatbins;
    FOR_EACH (const CudaCode, code, fatbins)
        if (!targets_check(audit->arena, code, declared, err) ||
            !toolkit_check(code, declared, err) || !code_narrow(audit->arena, all, file, code, err))
            return false;
    return true;
}

static bool file_widen(const Audit *audit, const AuditedFile *file, const CudaCode *declared,
                       CudaCode *any, Error *err)
{
    CudaCode reached = audit_gpus_reached(audit->arena, file);
    code_widen(audit->arena, any, &reached);
    return toolkit_check(&reached, declared, err);
}

static bool always_needs_driver(const Audit *audit)
{
    FOR_EACH (const AuditedFile, file, audit->files)
        if (file->loading == LOADS_ALWAYS && audit_needs_from(audit, file, SOURCE_CUDA_DRIVER))
            return true;
    return false;
}

static void code_require(Audit *audit, CudaCode code)
{
    LIST_SORT(&code.sm, compare_targets);
    LIST_SORT(&code.ptx, compare_targets);
    requirement_set(audit->arena, &audit->needs,
                    (Requirement){.key = "cuda", .shape = SHAPE_CUDA, .cuda = code});
}

/* Compression hides a fatbin's toolkit, but a foreign binary still names its runtime. */
static bool common_require(Audit *audit, GpuCode common, const CudaCode *declared, Error *err)
{
    CudaCode code = common.code;
    bool is_foreign = audit->options->is_foreign;
    const char *runtime = is_foreign ? requirement_text(audit->needs, "torch_cuda") : NULL;
    code.optional = declared ? declared->optional : is_foreign && !always_needs_driver(audit);
    if (declared && declared->toolkit)
        code.toolkit = declared->toolkit;
    else if (!code.toolkit && runtime)
        code.toolkit = text_format(audit->arena, "%s.0", runtime);
    if (code.toolkit) {
        code_require(audit, code);
        return true;
    }
    error_set(err, ERROR_OTHER, "the GPU code in `%s` is compressed, which hides its CUDA version",
              common.first->path);
    return fail_with_hint(err, "build it in a CUDA cell, or with `nvcc --compress-mode none`");
}

static void any_gpu_require(Audit *audit)
{
    const char *runtime = requirement_text(audit->needs, "torch_cuda");
    CudaCode code = {.toolkit =
                         text_format(audit->arena, "%s.0", runtime ? runtime : OLDEST_TOOLKIT)};
    LIST_PUSH(audit->arena, &code.ptx, OLDEST_TARGET);
    code_require(audit, code);
}

/* When all GPU code is on demand, a build that also runs with no GPU keeps what it declares. One
 * that needs a GPU is of use only on those that some of the code serves. */
static void union_require(Audit *audit, CudaCode any, const CudaCode *declared)
{
    any.toolkit = declared->toolkit;
    any.optional = declared->optional;
    bool is_kept = declared->optional || targets_include(&any, declared);
    if (has_targets(&any) && !(is_kept && has_targets(declared)))
        code_require(audit, any);
}

static bool any_has_gpu_code(const Audit *audit)
{
    FOR_EACH (const AuditedFile, file, audit->files)
        if (file->fatbins.count)
            return true;
    return false;
}

static bool gpus_require(Audit *audit, GpuCode common, CudaCode any, const CudaCode *declared,
                         Error *err)
{
    if (common.first)
        return common_require(audit, common, declared, err);
    if (declared && !any_has_gpu_code(audit)) {
        error_set(err, ERROR_OTHER, "the build is for CUDA, and none of its files has GPU code");
        return fail_with_hint(err, "link or embed what `nvcc -fatbin` makes, or build for the CPU");
    }
    if (declared)
        union_require(audit, any, declared);
    else if (always_needs_driver(audit))
        any_gpu_require(audit);
    return true;
}

void audit_gpus(Audit *audit)
{
    const Requirement *need = requirement_find(audit->declared, "cuda", SHAPE_CUDA);
    const CudaCode *declared = need ? &need->cuda : NULL;
    GpuCode common = {0};
    CudaCode any = {0};
    Error fault;
    FOR_EACH (const AuditedFile, file, audit->files)
        if ((file->loading == LOADS_ALWAYS &&
             !file_narrow(audit, file, declared, &common, &fault)) ||
            (file->loading == LOADS_ON_DEMAND && !file_widen(audit, file, declared, &any, &fault)))
            audit_fault_add(audit, file, &fault);
    if (!gpus_require(audit, common, any, declared, &fault))
        audit_fault_add(audit, NULL, &fault);
}
