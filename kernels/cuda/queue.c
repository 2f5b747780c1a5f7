#include "cuda/queue.h"

#include "cuda/driver.h"

#include <stdatomic.h>
#include <stdlib.h>

/* kernels.cu, compiled for every GPU of the build. `qpkg build` makes and links it. */
extern const uint64_t kernels_fatbin[];

/* Never freed, nor its module unloaded: a graph may launch its kernels at any later time. */
struct Gpu {
    Driver driver;
    void *context;
    void *functions[KERNEL_COUNT];
    int multiprocessors;
};

enum { MOST_GPUS = 256 };
static const Gpu *_Atomic ready_gpus[MOST_GPUS];

/* Drivers load a function when it is looked up, so one warm-up call serves every kernel. */
static qk_status kernels_load(Gpu *gpu, void *stream)
{
#define KERNEL_NAME(name, Parameter) "qk_gpu_" #name,
    static const char *const names[KERNEL_COUNT] = {EACH_KERNEL(KERNEL_NAME)};
    int capture_status = 0;
    int result = gpu->driver.stream_is_capturing(stream, &capture_status);
    if (result == 0 && capture_status != 0)
        return QK_CUDA_NOT_WARM;
    void *module = NULL;
    if (result == 0)
        result = gpu->driver.module_load(&module, kernels_fatbin);
    for (int i = 0; result == 0 && i < KERNEL_COUNT; i++)
        result = gpu->driver.module_function(&gpu->functions[i], module, names[i]);
    return driver_status(result);
}

static qk_status kernels_load_in_context(Gpu *gpu, void *stream)
{
    int result = gpu->driver.context_push(gpu->context);
    if (result != 0)
        return driver_status(result);
    qk_status status = kernels_load(gpu, stream);
    void *popped;
    result = gpu->driver.context_pop(&popped);
    return status != QK_OK ? status : driver_status(result);
}

/* The primary context is the one that the CUDA runtime uses, and with it torch. */
static qk_status gpu_open(Gpu *gpu, int ordinal, void *stream)
{
    const Driver *driver = &gpu->driver;
    int device = 0;
    int result = driver->init(0);
    if (result == 0)
        result = driver->device_get(&device, ordinal);
    if (result == 0)
        result =
            driver->device_attribute(&gpu->multiprocessors, DRIVER_MULTIPROCESSOR_COUNT, device);
    if (result == 0)
        result = driver->context_retain(&gpu->context, device);
    if (result != 0)
        return driver_status(result);
    qk_status status = kernels_load_in_context(gpu, stream);
    if (status != QK_OK)
        driver->context_release(device);
    return status;
}

/* There is no lock for a fork to leave held. Threads that race each load a module, and all use the
 * first to be ready. A failure is not remembered, since its cause may pass. */
static qk_status gpu_prepare(int32_t ordinal, void *stream)
{
    if (ordinal < 0 || ordinal >= MOST_GPUS)
        return driver_status(DRIVER_INVALID_DEVICE);
    if (atomic_load(&ready_gpus[ordinal]))
        return QK_OK;
    Gpu *gpu = calloc(1, sizeof *gpu);
    if (!gpu)
        return driver_status(DRIVER_OUT_OF_MEMORY);
    qk_status status = qk_driver_open(&gpu->driver);
    if (status == QK_OK)
        status = gpu_open(gpu, ordinal, stream);
    const Gpu *none = NULL;
    if (status != QK_OK || !atomic_compare_exchange_strong(&ready_gpus[ordinal], &none, gpu))
        free(gpu);
    return status;
}

Queue qk_queue_enter(int32_t device, void *stream)
{
    Queue queue = {.stream = stream, .multiprocessors = 1, .status = gpu_prepare(device, stream)};
    if (queue.status != QK_OK)
        return queue;
    const Gpu *gpu = atomic_load(&ready_gpus[device]);
    queue.status = driver_status(gpu->driver.context_push(gpu->context));
    if (queue.status == QK_OK) {
        queue.gpu = gpu;
        queue.multiprocessors = (uint64_t)gpu->multiprocessors;
    }
    return queue;
}

qk_status qk_queue_leave(Queue *queue)
{
    void *popped;
    int result = queue->gpu ? queue->gpu->driver.context_pop(&popped) : 0;
    return queue->status != QK_OK ? queue->status : driver_status(result);
}

void qk_queue_launch(Queue *queue, Kernel kernel, uint64_t groups, void *parameter)
{
    if (queue->status != QK_OK || groups == 0)
        return;
    const Gpu *gpu = queue->gpu;
    int result = gpu->driver.launch(gpu->functions[kernel], (unsigned)groups, 1, 1, GROUP_THREADS,
                                    1, 1, 0, queue->stream, &parameter, NULL);
    queue->status = driver_status(result);
}

void qk_queue_clear(Queue *queue, uint32_t *array, uint64_t count)
{
    if (queue->status == QK_OK)
        queue->status = driver_status(
            queue->gpu->driver.fill((uintptr_t)array, 0, (size_t)count, queue->stream));
}
