/*
 * How a thread moves its elements, and how threads share a maximum. The device code is also C, so
 * that the tests can run it on the host.
 */
#ifndef QK_CUDA_THREADS_H
#define QK_CUDA_THREADS_H

#include "cuda/job.h"
#include "simd/scalar.h"

#include "formats/describe.h"

#define QK_DEVICE static __device__ __forceinline__

/* Arrays stay in registers only if every loop over them is unrolled. */
#ifdef __CUDACC__
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#else
#define UNROLL
#define NO_UNROLL
#endif

#define FOR_EACH(index, count) UNROLL for (uint32_t index = 0; (index) < (count); (index)++)

typedef struct __align__(16) Quad
{
    Vec lane[QUAD];
}
Quad;

/* The quads of one thread start at `first`, `first + stride`, ... and are cut off at `end`. */
typedef struct {
    uint64_t first;
    uint64_t stride;
    uint64_t end;
} Range;

typedef struct {
    uint64_t at;
    uint32_t lanes; /* that lie before the end */
    bool is_wide;   /* one instruction moves the whole quad */
} QuadPosition;

QK_DEVICE uint64_t thread_in_grid(void)
{
    return (uint64_t)blockIdx.x * GROUP_THREADS + threadIdx.x;
}

QK_DEVICE NoiseKey key_load(Rounding rounding, const uint64_t *seed)
{
    return seed ? noise_key_from_seed(*seed) : rounding.key;
}

QK_DEVICE Range range_by_grid(uint64_t count)
{
    Range range = {thread_in_grid() * QUAD, (uint64_t)gridDim.x * GROUP_ELEMENTS, count};
    return range;
}

QK_DEVICE QuadPosition range_position(Range range, uint64_t at, bool aligned)
{
    uint32_t lanes = at + QUAD <= range.end ? QUAD
                     : at < range.end       ? (uint32_t)(range.end - at)
                                            : 0;
    QuadPosition position = {at, lanes, aligned && lanes == QUAD};
    return position;
}

/* Lanes that do not exist load as zero. */
QK_DEVICE Quad quad_load(const uint32_t *array, QuadPosition position)
{
    if (position.is_wide)
        return *(const Quad *)(array + position.at);
    Quad quad;
    FOR_EACH (lane, QUAD)
        quad.lane[lane] = lane < position.lanes ? array[position.at + lane] : 0;
    return quad;
}

/* The intrinsic is an ordinary store that the compiler cannot split to share code with the rest. */
QK_DEVICE void quad_store_wide(void *address, Quad quad)
{
    uint4 words = {quad.lane[0], quad.lane[1], quad.lane[2], quad.lane[3]};
    __stwb((uint4 *)address, words);
}

QK_DEVICE void quad_store(uint32_t *array, QuadPosition position, Quad quad)
{
    if (position.is_wide) {
        quad_store_wide(array + position.at, quad);
        return;
    }
    FOR_EACH (lane, QUAD)
        if (lane < position.lanes)
            array[position.at + lane] = quad.lane[lane];
}

/* `flags` has a byte for each lane, the first lowest. */
QK_DEVICE void flags_store(uint8_t *array, QuadPosition position, uint32_t flags)
{
    if (position.is_wide) {
        *(uint32_t *)(array + position.at) = flags;
        return;
    }
    FOR_EACH (lane, QUAD)
        if (lane < position.lanes)
            array[position.at + lane] = (uint8_t)(flags >> 8 * lane);
}

/* The largest value of each `subgroup` adjacent threads, or of the warp if that is smaller. */
QK_DEVICE uint32_t warp_maximum(uint32_t value, uint32_t subgroup)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    if (subgroup >= WARP_THREADS)
        return __reduce_max_sync(0xffffffffU, value);
#endif
    NO_UNROLL
    for (uint32_t distance = 1; distance < subgroup && distance < WARP_THREADS; distance *= 2)
        value = vec_max(value, __shfl_xor_sync(0xffffffffU, value, (int)distance));
    return value;
}

/*
 * The largest value of each `subgroup` adjacent threads, for all of them. `subgroup` is a power of
 * two. Every thread of the group must call this, and only once for each `turn`, which is 0 or 1.
 */
QK_DEVICE uint32_t subgroup_maximum(uint32_t value, uint32_t subgroup, uint32_t turn)
{
    __shared__ uint32_t of_turn[2][GROUP_THREADS / WARP_THREADS];
    uint32_t *of_warp = of_turn[turn];
    value = warp_maximum(value, subgroup);
    if (subgroup <= WARP_THREADS)
        return value;
    uint32_t warp = threadIdx.x / WARP_THREADS, warps = subgroup / WARP_THREADS;
    if (threadIdx.x % WARP_THREADS == 0)
        of_warp[warp] = value;
    __syncthreads();
    return warp_maximum(of_warp[warp ^ (threadIdx.x & (warps - 1))], warps);
}

#endif
