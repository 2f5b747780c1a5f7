/* The device code, compiled for the host. */
#ifndef TESTS_CUDA_TEST_DRIVER_KERNELS_H
#define TESTS_CUDA_TEST_DRIVER_KERNELS_H

#include "cuda/job.h"

#include <stddef.h>

typedef struct {
    const char *name;
    size_t parameter_size;
    void (*run)(const void *parameter);
} HostKernel;

extern const HostKernel host_kernels[KERNEL_COUNT];

#endif
