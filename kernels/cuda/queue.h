/* A stream on a GPU that has the kernels loaded. */
#ifndef QK_CUDA_QUEUE_H
#define QK_CUDA_QUEUE_H

#include "cuda/job.h"
#include "qk_cuda.h"

typedef struct Gpu Gpu;

/* After a failure, which `status` keeps, it takes no more work. */
typedef struct {
    const Gpu *gpu; /* null unless its context has been made current */
    void *stream;
    uint64_t multiprocessors;
    qk_status status;
} Queue;

/* Makes the GPU's primary context current until qk_queue_leave, which must follow in any case. */
Queue qk_queue_enter(int32_t device, void *stream);
qk_status qk_queue_leave(Queue *queue);

/* `groups` is below 2^31. Nothing is launched for none. */
void qk_queue_launch(Queue *queue, Kernel kernel, uint64_t groups, void *parameter);
void qk_queue_clear(Queue *queue, uint32_t *array, uint64_t count);

#endif
