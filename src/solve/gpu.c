#include "solve/gpu.h"

#include "model/version.h"

#include <string.h>

/* Capabilities are held as nvcc names them: 8.6 is 86, 10.0 is 100. */
static int64_t capability_of(const char *gpu)
{
    return numbers_part(gpu, 0) * 10 + numbers_part(gpu, 1);
}

/* A target with the suffix `f` runs on the later members of its family. */
static bool is_in_family(int64_t target, int64_t gpu)
{
    static const int64_t later_members[][2] = {{100, 103}, {120, 121}};
    for (size_t i = 0; i < COUNT_OF(later_members); i++)
        if (later_members[i][0] == target && later_members[i][1] == gpu)
            return true;
    return target == gpu;
}

static bool target_serves(const char *target, bool is_ptx, int64_t gpu, bool tegra)
{
    int64_t number = numbers_part(target, 0);
    const char *suffix = target + strspn(target, DIGITS);
    if (text_equal(suffix, "a") || (tegra && !is_ptx))
        return number == gpu;
    if (text_equal(suffix, "f"))
        return is_in_family(number, gpu);
    return !suffix[0] && number <= gpu && (is_ptx || number / 10 == gpu / 10);
}

static bool any_serves(TextList targets, bool is_ptx, const Host *host, const char *gpu)
{
    FOR_EACH (Text, target, targets)
        if (target_serves(*target, is_ptx, capability_of(gpu), host->tegra == FLAG_TRUE))
            return true;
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
