/* The part of CUDA that the device code uses, in C. device_on_host.c runs a grid with it. */
#ifndef TESTS_CUDA_DEVICE_ON_HOST_H
#define TESTS_CUDA_DEVICE_ON_HOST_H

#include <stdint.h>

#define __device__
#define __forceinline__ inline
#define __shared__ static
#define __align__(bytes) __attribute__((aligned(bytes)))

typedef struct {
    unsigned x;
} Index;

extern Index threadIdx, blockIdx, gridDim;

typedef struct __align__(16) uint4
{
    uint32_t x, y, z, w;
}
uint4;

typedef struct __align__(8) uint2
{
    uint32_t x, y;
}
uint2;

void __syncthreads(void);
int __syncthreads_and(int predicate);
uint32_t __shfl_xor_sync(uint32_t members, uint32_t value, int distance);

static inline int __clz(int bits)
{
    return bits ? __builtin_clz((unsigned)bits) : 32;
}

static inline void __stwb(uint4 *address, uint4 value)
{
    *address = value;
}

static inline void atomicMax(uint32_t *address, uint32_t value)
{
    if (value > *address)
        *address = value;
}

/* Runs the threads of group `blockIdx`. Ends the process where a GPU could hang: when the threads
 * of a warp or a group do not all reach the same barrier. */
void group_run(void (*kernel)(const void *), const void *parameter);

#endif
