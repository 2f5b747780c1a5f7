#include "solve/gpu_cover.h"

#include "model/gpu.h"
#include "model/version.h"

Cover gpu_cover_capability(const CudaCode *code, int64_t capability, bool is_jetson)
{
    FOR_EACH (Text, target, code->sm)
        if (cubin_runs_on(*target, capability) &&
            (!is_jetson || numbers_part(*target, 0) == capability))
            return COVER_CUBIN;
    FOR_EACH (Text, target, code->ptx)
        if (ptx_runs_on(*target, capability))
            return COVER_PTX;
    return COVER_NONE;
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
    Cover cover = gpu_cover_capability(code, capability_of(gpu), host->tegra == FLAG_TRUE);
    bool is_too_new = cover == COVER_PTX && !driver_reads_ptx(host->cuda_driver, code->toolkit);
    return is_too_new ? COVER_PTX_TOO_NEW : cover;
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
