/*
 * Lets a C++ compiler build qtorch's CUDA sources, so that they can run as an oracle with no GPU.
 * Their kernels share nothing between threads, so a launch is two loops.
 */
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <math.h>

#define __global__
#define __device__
#define __constant__
#define __forceinline__ inline
#define cudaMemcpyToSymbol(symbol, source, size, ...) std::memcpy(&(symbol), source, size)

struct Index {
    unsigned x;
};
inline Index blockIdx, blockDim, threadIdx;

static inline int __clz(int bits)
{
    return bits ? __builtin_clz(static_cast<unsigned>(bits)) : 32;
}

/* Stands for `kernel<<<blocks, threads>>>`, which oracle_cuda.py rewrites. */
#define LAUNCH(kernel, blocks, threads)                                                            \
    [&](auto... arguments) {                                                                       \
        blockDim.x = (threads);                                                                    \
        for (blockIdx.x = 0; blockIdx.x < static_cast<unsigned>(blocks); blockIdx.x++)             \
            for (threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++)                         \
                kernel(arguments...);                                                              \
    }
