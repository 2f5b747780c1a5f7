/* NVIDIA's own cuda.h gives these functions their symbols, signatures and constants. */
#include "test_driver.h"

#include "device_on_host.h"
#include "test_driver_kernels.h"

#include <cuda.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the header is NVIDIA's */

enum { DEVICE_BASE = 1000, MOST_RECORDED = 16, MOST_NESTED = 4 };

struct CUfunc_st {
    const HostKernel *kernel;
    CUcontext context;
};

struct CUmod_st {
    struct CUfunc_st functions[KERNEL_COUNT];
};

struct CUctx_st {
    atomic_int retains, modules;
    struct CUmod_st module;
};

/* A launch, or with no kernel a fill. */
typedef struct {
    const HostKernel *kernel;
    unsigned groups;
    union {
        Job job;
        ConvertParameter convert;
        Upload upload;
    } parameter;
    uint32_t *words, value;
    size_t count;
} Operation;

struct CUstream_st {
    CUcontext context;
    bool capturing;
    int operations, recorded;
    Operation graph[MOST_RECORDED];
};

static struct CUctx_st contexts[TEST_GPUS];
static atomic_bool initialised;
static _Thread_local CUcontext nested[MOST_NESTED + 1];
static _Thread_local int depth;
static pthread_mutex_t running = PTHREAD_MUTEX_INITIALIZER;
static char failing_name[64];
static CUresult failing_result;
static unsigned sampled_groups;
static _Thread_local const char *last_kernel = "";

#define ENTER()                                                                                    \
    do {                                                                                           \
        if (strcmp(__func__, failing_name) == 0)                                                   \
            return failing_result;                                                                 \
        if (!initialised)                                                                          \
            return CUDA_ERROR_NOT_INITIALIZED;                                                     \
    } while (0)

CUresult cuInit(unsigned flags)
{
    initialised = true;
    ENTER();
    return flags == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorName(CUresult result, const char **name)
{
    *name = result == CUDA_ERROR_NO_BINARY_FOR_GPU ? "CUDA_ERROR_NO_BINARY_FOR_GPU"
            : result == CUDA_ERROR_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS"
                                                   : NULL;
    return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/* To qpkg's probe it is one GPU of capability 8.6, under the driver of CUDA 12.4. */
CUresult cuDriverGetVersion(int *version)
{
    *version = 12040;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    ENTER();
    *count = 1;
    return CUDA_SUCCESS;
}

/* A device is not its ordinal, so taking one for the other fails. */
CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    ENTER();
    *device = DEVICE_BASE + ordinal;
    return ordinal >= 0 && ordinal < TEST_GPUS ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

static CUcontext context_of(CUdevice device)
{
    if (device < DEVICE_BASE || device >= DEVICE_BASE + TEST_GPUS)
        abort();
    return &contexts[device - DEVICE_BASE];
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    ENTER();
    int multiprocessors = context_of(device) == &contexts[TEST_LARGE_GPU] ? 1024 : 1;
    *value = attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT       ? multiprocessors
             : attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 8
             : attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? 6
                                                                         : 0;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    ENTER();
    *context = context_of(device);
    (*context)->retains++;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
    ENTER();
    context_of(device)->retains--;
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context)
{
    ENTER();
    if (!context || context->retains == 0 || depth == MOST_NESTED)
        return CUDA_ERROR_INVALID_CONTEXT;
    nested[++depth] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context)
{
    ENTER();
    if (depth == 0)
        return CUDA_ERROR_INVALID_CONTEXT;
    *context = nested[depth--];
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    ENTER();
    CUcontext context = nested[depth];
    if (!context)
        return CUDA_ERROR_INVALID_CONTEXT;
    if ((uintptr_t)image % 8 != 0 || memcmp(image, "\x50\xED\x55\xBA", 4) != 0)
        return CUDA_ERROR_INVALID_IMAGE;
    pthread_mutex_lock(&running);
    if (context->modules++ == 0) {
        for (int i = 0; i < KERNEL_COUNT; i++)
            context->module.functions[i] = (struct CUfunc_st){&host_kernels[i], context};
    }
    pthread_mutex_unlock(&running);
    *module = &context->module;
    return CUDA_SUCCESS;
}

static int kernel_index(const char *name)
{
    int index = 0;
    while (index < KERNEL_COUNT && strcmp(host_kernels[index].name, name) != 0)
        index++;
    return index;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    ENTER();
    if (module->functions[0].context != nested[depth])
        return CUDA_ERROR_INVALID_CONTEXT;
    *function = &module->functions[kernel_index(name)];
    return kernel_index(name) < KERNEL_COUNT ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status)
{
    ENTER();
    *status = stream && stream->capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                          : CU_STREAM_CAPTURE_STATUS_NONE;
    return nested[depth] ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

/* A GPU keeps no order among groups, so this one goes backwards. */
static void operation_run(const Operation *operation)
{
    pthread_mutex_lock(&running);
    for (size_t i = 0; i < operation->count; i++)
        operation->words[i] = operation->value;
    gridDim.x = operation->groups;
    for (blockIdx.x = gridDim.x; blockIdx.x-- > 0;) {
        if (!sampled_groups || blockIdx.x < sampled_groups ||
            gridDim.x - blockIdx.x <= sampled_groups)
            group_run(operation->kernel->run, &operation->parameter);
    }
    pthread_mutex_unlock(&running);
}

static CUresult operation_submit(CUstream stream, const Operation *operation)
{
    if (!nested[depth])
        return CUDA_ERROR_INVALID_CONTEXT;
    if (stream && stream->context != nested[depth])
        return CUDA_ERROR_INVALID_HANDLE;
    if (stream)
        stream->operations++;
    if (!stream || !stream->capturing)
        operation_run(operation);
    else if (stream->recorded < MOST_RECORDED)
        stream->graph[stream->recorded++] = *operation;
    else
        return CUDA_ERROR_OUT_OF_MEMORY;
    return CUDA_SUCCESS;
}

CUresult cuMemsetD32Async(CUdeviceptr address, unsigned value, size_t count, CUstream stream)
{
    ENTER();
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the driver's addresses are integers */
    Operation fill = {.words = (uint32_t *)address, .value = value, .count = count};
    return address && address % 4 == 0 ? operation_submit(stream, &fill) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuLaunchKernel(CUfunction function, unsigned groups_x, unsigned groups_y,
                        unsigned groups_z, unsigned threads_x, unsigned threads_y,
                        unsigned threads_z, unsigned shared_bytes, CUstream stream,
                        void **parameters, void **extra)
{
    ENTER();
    if (groups_x == 0 || groups_x > INT32_MAX || groups_y != 1 || groups_z != 1 ||
        threads_x != GROUP_THREADS || threads_y != 1 || threads_z != 1 || shared_bytes || extra)
        return CUDA_ERROR_INVALID_VALUE;
    if (nested[depth] && function->context != nested[depth])
        return CUDA_ERROR_INVALID_HANDLE;
    Operation launch = {.kernel = function->kernel, .groups = groups_x};
    last_kernel = function->kernel->name;
    memcpy(&launch.parameter, parameters[0], function->kernel->parameter_size);
    return operation_submit(stream, &launch);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

void test_driver_fail(const char *name, int result)
{
    strncpy(failing_name, name ? name : "", sizeof failing_name - 1);
    failing_result = (CUresult)result;
}

void test_driver_sample_groups(unsigned count)
{
    sampled_groups = count;
}

const char *test_driver_last_kernel(void)
{
    return last_kernel;
}

int test_gpu_retains(int gpu)
{
    return contexts[gpu].retains;
}

int test_gpu_modules(int gpu)
{
    return contexts[gpu].modules;
}

int test_thread_gpu(void)
{
    return nested[depth] ? (int)(nested[depth] - contexts) : -1;
}

void test_thread_set_gpu(int gpu)
{
    nested[depth] = gpu < 0 ? NULL : &contexts[gpu];
}

void *test_stream_create(int gpu)
{
    CUstream stream = calloc(1, sizeof *stream);
    if (!stream)
        abort();
    stream->context = &contexts[gpu];
    return stream;
}

void test_stream_destroy(void *stream)
{
    free(stream);
}

int test_stream_operations(void *stream)
{
    return ((CUstream)stream)->operations;
}

void test_stream_begin_capture(void *stream)
{
    ((CUstream)stream)->capturing = true;
    ((CUstream)stream)->recorded = 0;
}

void test_stream_end_capture(void *stream)
{
    ((CUstream)stream)->capturing = false;
}

void test_stream_replay(void *stream)
{
    CUstream recording = stream;
    for (int i = 0; i < recording->recorded; i++)
        operation_run(&recording->graph[i]);
}

size_t test_kernel_parameter_size(const char *name)
{
    return kernel_index(name) < KERNEL_COUNT ? host_kernels[kernel_index(name)].parameter_size : 0;
}
