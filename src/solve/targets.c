#include "solve/targets.h"

#include "model/gpu.h"
#include "model/version.h"
#include "solve/gpu_cover.h"

#include <inttypes.h>

/* How some code serves each capability, given a driver that reads its PTX. */
typedef struct {
    Cover of[CAPABILITY_LIMIT + 1];
} Coverage;

static bool is_named(const CudaCode *code, int64_t capability)
{
    FOR_EACH (Text, target, code->sm)
        if (numbers_part(*target, 0) == capability)
            return true;
    FOR_EACH (Text, target, code->ptx)
        if (numbers_part(*target, 0) == capability)
            return true;
    return false;
}

/* The GPUs that count are those that exist, those that `code` names, and one for all to come. */
static bool counts(const CudaCode *code, int64_t capability)
{
    return capability_is_known(capability) || is_named(code, capability) ||
           capability == CAPABILITY_LIMIT;
}

static Coverage coverage_of(const CudaCode *code)
{
    Coverage coverage;
    for (int64_t gpu = 0; gpu <= CAPABILITY_LIMIT; gpu++)
        coverage.of[gpu] = gpu_cover_capability(code, gpu, false);
    return coverage;
}

static bool coverage_includes(const Coverage *coverage, const CudaCode *wanted)
{
    for (int64_t gpu = 0; gpu <= CAPABILITY_LIMIT; gpu++)
        if (counts(wanted, gpu) && coverage->of[gpu] < gpu_cover_capability(wanted, gpu, false))
            return false;
    return true;
}

bool targets_include(const CudaCode *code, const CudaCode *wanted)
{
    Coverage coverage = coverage_of(code);
    return coverage_includes(&coverage, wanted);
}

/* Adds those of `candidates` that promise no more than `both` has. */
static void targets_keep(Arena *arena, const Coverage *both, const CudaCode *candidates,
                         CudaCode *kept)
{
    FOR_EACH (Text, target, candidates->sm)
        if (numbers_part(*target, 0) <= CAPABILITY_LIMIT &&
            coverage_includes(both, &(CudaCode){.sm = {target, 1, 1}}))
            text_list_add_once(arena, &kept->sm, *target);
    FOR_EACH (Text, target, candidates->ptx)
        if (numbers_part(*target, 0) <= CAPABILITY_LIMIT &&
            coverage_includes(both, &(CudaCode){.ptx = {target, 1, 1}}))
            text_list_add_once(arena, &kept->ptx, *target);
}

CudaCode targets_common(Arena *arena, const CudaCode *a, const CudaCode *b)
{
    Coverage both = coverage_of(a), other = coverage_of(b);
    for (int64_t gpu = 0; gpu <= CAPABILITY_LIMIT; gpu++)
        both.of[gpu] = other.of[gpu] < both.of[gpu] ? other.of[gpu] : both.of[gpu];
    CudaCode common = {a->toolkit, .optional = a->optional};
    targets_keep(arena, &both, a, &common);
    targets_keep(arena, &both, b, &common);
    /* A GPU that is still left out gets a target of its own, as the suffix `a` means. */
    for (int64_t gpu = 0; gpu < CAPABILITY_LIMIT; gpu++)
        if ((counts(a, gpu) || counts(b, gpu)) &&
            gpu_cover_capability(&common, gpu, false) < both.of[gpu])
            text_list_add_once(arena, both.of[gpu] == COVER_CUBIN ? &common.sm : &common.ptx,
                               text_format(arena, "%" PRId64 "a", gpu));
    return common;
}
