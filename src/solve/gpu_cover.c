#include "solve/gpu_cover.h"

#include "model/gpu.h"
#include "model/version.h"

static bool any_serves(TextList targets, bool is_ptx, const Host *host, const char *gpu)
{
    int64_t capability = capability_of(gpu);
    FOR_EACH (Text, target, targets) {
        /* `tegra` also marks a Jetson that is newer than this qpkg. */
        bool is_foreign = host->tegra == FLAG_TRUE && numbers_part(*target, 0) != capability;
        if (is_ptx ? ptx_runs_on(*target, capability)
                   : !is_foreign && cubin_runs_on(*target, capability))
            return true;
    }
    return false;
}

/* Each CUDA release has brought a new PTX ISA, but 12.6, which kept that of 12.5. */
static bool driver_reads_ptx(const char *driver, const char *toolkit)
{
    bool same_as_12_5 = numbers_part(toolkit, 0) == 12 && numbers_part(toolkit, 1) == 6;
    int64_t major = numbers_part(toolkit, 0), minor = same_as_12_5 ? 5 : numbers_part(toolkit, 1);
    return driver && (numbers_part(driver, 0) > major ||
                      (numbers_part(driver, 0) == major && numbers_part(driver, 1) >= minor));
}

Cover gpu_cover(const Host *host, const CudaCode *code, const char *gpu)
{
    if (any_serves(code->sm, false, host, gpu))
        return COVER_CUBIN;
    if (!any_serves(code->ptx, true, host, gpu))
        return COVER_NONE;
    return driver_reads_ptx(host->cuda_driver, code->toolkit) ? COVER_PTX : COVER_PTX_TOO_NEW;
}

Cover gpu_cover_all(const Host *host, const CudaCode *code)
{
    Cover worst = COVER_CUBIN;
    FOR_EACH (Text, gpu, host->gpus) {
        Cover cover = gpu_cover(host, code, *gpu);
        worst = cover < worst ? cover : worst;
    }
    return worst;
}
