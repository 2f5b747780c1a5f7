#include "test_driver_kernels.h"

#include "device_on_host.h"

#include "cuda/kernels.cu"

#define RUNNER(name, Parameter)                                                                    \
    static void run_##name(const void *parameter)                                                  \
    {                                                                                              \
        qk_gpu_##name(*(const Parameter *)parameter);                                              \
    }
EACH_KERNEL(RUNNER)

#define ENTRY(name, Parameter) {"qk_gpu_" #name, sizeof(Parameter), run_##name},
const HostKernel host_kernels[KERNEL_COUNT] = {EACH_KERNEL(ENTRY)};
