/*
 * The kernels of qk.h for arrays in a GPU's memory, rounding as qtorch's CUDA build does.
 *
 * Only CUDA builds of the library have these functions. It loads NVIDIA's driver on the first call
 * of one, and needs no CUDA runtime. These hold for every kernel:
 *   - It is queued on `stream`, a CUstream or cudaStream_t of the primary context of the GPU with
 *     the ordinal `device`; null is the legacy default stream. It allocates no device memory and
 *     waits for nothing. The calling thread, which may be any, keeps its current context.
 *   - The first call for a GPU is an exception: it loads the device code, which takes memory and
 *     may wait, and is refused while `stream` is being captured. Later calls can be captured.
 *   - Arrays are contiguous, lie on that GPU, and may be null where they have no elements. They
 *     need only the alignment of their element type, and are fastest when aligned to 16 bytes.
 *   - `output` may be the same array as `input` or `noise`. No other overlap is allowed.
 *   - A null `noise` asks for rounding to nearest.
 *   - Formats have the ranges that qk.h states.
 */
#ifndef QK_CUDA_H
#define QK_CUDA_H

#include "qk.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Further values of qk_status. */
enum {
    QK_CUDA_NO_DRIVER = 1000,
    QK_CUDA_OLD_DRIVER = 1001,   /* it lacks a function that every supported driver has */
    QK_CUDA_NOT_WARM = 1002,     /* the first call for a GPU came during a capture */
    QK_CUDA_DRIVER_ERROR = 2000, /* plus the CUresult */
};

/* What went wrong and what to do about it, for any status. A static sentence; never null. */
QK_API const char *qk_cuda_status_text(qk_status status);

/* The driver's name for its error, such as "CUDA_ERROR_NO_DEVICE". Null where it has none. */
QK_API const char *qk_cuda_error_name(qk_status status);

/* Of each `noise`, the bits below the last kept bit of the element are added to it. */
QK_API qk_status qk_cuda_float(const float *input, const uint32_t *noise, float *output,
                               uint64_t count, int32_t exponent_bits, int32_t mantissa_bits,
                               qk_dialect dialect, int32_t device, void *stream);

/* As qk_fixed_nearest and qk_fixed_stochastic, but to nearest, ties go away from zero. */
QK_API qk_status qk_cuda_fixed(const float *input, const float *noise, float *output,
                               uint8_t *clamped, uint64_t count, int32_t word_bits,
                               int32_t fraction_bits, uint32_t flags, int32_t device, void *stream);

/* `noise` is as for floats. `scratch` has room for `blocks` elements. */
QK_API qk_status qk_cuda_block(const float *input, const uint32_t *noise, float *output,
                               float *scratch, uint64_t outer, uint64_t blocks, uint64_t inner,
                               int32_t word_bits, int32_t device, void *stream);

/*
 * Fixed point, unclamped, with the step that qk_cuda_block would give the array as one block.
 * `noise` is as for fixed point. `scratch` has room for one element.
 */
QK_API qk_status qk_cuda_block_simulated(const float *input, const float *noise, float *output,
                                         float *scratch, uint64_t count, int32_t word_bits,
                                         int32_t device, void *stream);

QK_API qk_status qk_cuda_posit(const float *input, float *output, uint64_t count, int32_t word_bits,
                               int32_t exponent_bits, float scale, int32_t device, void *stream);

QK_API qk_status qk_cuda_posit_activation(const float *input, float *output, uint64_t count,
                                          int32_t word_bits, qk_activation activation,
                                          int32_t device, void *stream);

/* As qk_table_hinted, or with null `hints` as qk_table_nearest. Ascending tables are fastest. */
QK_API qk_status qk_cuda_table(const float *input, float *output, uint64_t count,
                               const float *entries, const float *hints, uint64_t entry_count,
                               float scale, int32_t device, void *stream);

/*
 * Copies a short array, such as a table, from the host. The values travel as a kernel's arguments,
 * so `host_values` is free again on return, and a captured graph keeps a copy of its own.
 */
QK_API qk_status qk_cuda_upload(const float *host_values, float *output, uint64_t count,
                                int32_t device, void *stream);

#ifdef __cplusplus
}
#endif

#endif
