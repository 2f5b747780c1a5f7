/* The GPUs that a build has code for, and the CUDA runtime that it links. */
#include "audit/checks.h"

#include "audit/libraries.h"
#include "binary/fatbin.h"
#include "solve/targets.h"

#include <inttypes.h>
#include <string.h>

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

static bool declared_check(const Audit *audit, const CudaCode *code, Error *err)
{
    Arena *arena = audit->arena;
    const Requirement *need = requirement_find(audit->declared, "cuda", SHAPE_CUDA);
    if (!need)
        return true;
    const CudaCode *declared = &need->cuda;
    if (!targets_include(code, declared)) {
        error_set(err, ERROR_OTHER, "it has GPU code for %s, and the build is for %s",
                  targets_text(arena, code), targets_text(arena, declared));
        return fail_with_hint(err, "give nvcc a `-gencode` for each of those");
    }
    if (code->toolkit && declared->toolkit &&
        (numbers_compare(code->toolkit, declared->toolkit) > 0 ||
         numbers_part(code->toolkit, 0) != numbers_part(declared->toolkit, 0))) {
        error_set(err, ERROR_OTHER, "its GPU code is from CUDA %s, and the build is for CUDA %s",
                  code->toolkit, declared->toolkit);
        return fail_with_hint(err, "compile it with the nvcc of CUDA %s", declared->toolkit);
    }
    return true;
}

/* A GPU is served only if every fatbin serves it: any of their kernels may be launched. */
static bool common_targets_keep(Audit *audit, const char *path, const CudaCode *code, Error *err)
{
    CudaCode before = audit->first_gpu_file ? audit->gpu_code : *code, *common = &audit->gpu_code;
    audit->first_gpu_file = audit->first_gpu_file ? audit->first_gpu_file : path;
    *common = targets_common(audit->arena, &before, code);
    if (code->toolkit && (!common->toolkit || numbers_compare(code->toolkit, common->toolkit) > 0))
        common->toolkit = code->toolkit;
    if (common->sm.count || common->ptx.count)
        return true;
    error_set(err, ERROR_OTHER, "it has GPU code for %s, and `%s` has code for %s",
              targets_text(audit->arena, code), audit->first_gpu_file,
              targets_text(audit->arena, &before));
    return fail_with_hint(err, "compile every `.cu` file for the same GPUs");
}

bool audit_cuda_add_code(Audit *audit, const char *path, Bytes bytes, Error *err)
{
    Fatbins fatbins = fatbin_find_all(audit->arena, bytes);
    if (fatbins.count == 0 && fatbin_starts(bytes))
        return fail(err, "it is a damaged or empty fatbin");
    FOR_EACH (const CudaCode, code, fatbins)
        if (!declared_check(audit, code, err) || !common_targets_keep(audit, path, code, err))
            return false;
    return true;
}

bool audit_cuda_finish(Audit *audit, Error *err)
{
    const Requirement *declared = requirement_find(audit->declared, "cuda", SHAPE_CUDA);
    if (!audit->first_gpu_file && !declared)
        return true;
    if (!audit->first_gpu_file) {
        error_set(err, ERROR_OTHER, "the build is for CUDA, and none of its files has GPU code");
        return fail_with_hint(err, "link or embed what `nvcc -fatbin` makes, or build for the CPU");
    }
    CudaCode code = audit->gpu_code;
    code.optional = declared && declared->cuda.optional;
    code.toolkit = declared && declared->cuda.toolkit ? declared->cuda.toolkit : code.toolkit;
    if (!code.toolkit) {
        error_set(err, ERROR_OTHER,
                  "the GPU code in `%s` is compressed, which hides its CUDA version",
                  audit->first_gpu_file);
        return fail_with_hint(err, "build it in a CUDA cell, or with `nvcc --compress-mode none`");
    }
    LIST_SORT(&code.sm, compare_targets);
    LIST_SORT(&code.ptx, compare_targets);
    requirement_set(audit->arena, &audit->needs,
                    (Requirement){.key = "cuda", .shape = SHAPE_CUDA, .cuda = code});
    return true;
}

/* From `libcudart.so.11.0`, `cudart64_110.dll` or `cudart64_12.dll`. 0 for any other library. */
static int64_t runtime_major(Arena *arena, const char *library)
{
    static const char *const starts[] = {"libcudart.so.", "cudart64_"};
    const char *name = text_lower(arena, library);
    int64_t number = 0;
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(name, starts[i]))
            number = numbers_part(name + strlen(starts[i]), 0);
    return number >= 100 ? number / 10 : number;
}

bool audit_cuda_runtime(Audit *audit, const AuditedFile *file, Error *err)
{
    FOR_EACH (Text, library, file->binary.needed) {
        int64_t major = runtime_major(audit->arena, *library);
        if (!major || audit_library_source(audit, file, *library) == SOURCE_PACKAGE)
            continue;
        const char *required = requirement_text(audit->needs, "torch_cuda");
        if (required && numbers_part(required, 0) != major) {
            error_set(err, ERROR_OTHER, "it needs `%s`, and the build is for a torch with CUDA %s",
                      *library, required);
            return fail_with_hint(err, "compile it with the nvcc of CUDA %s", required);
        }
        audit_set_text(audit, "torch_cuda", text_format(audit->arena, "%" PRId64, major));
    }
    return true;
}
