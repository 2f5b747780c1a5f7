/*
 * The kernels of qk.h for arrays in a GPU's memory. qk_cuda_convert and qk_cuda_run give the CPU's
 * bits, but for a NaN's payload and a computed NaN's sign. The rest round as qtorch's CUDA build
 * does.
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

enum {
    QK_CUDA_SCRATCH_BYTES = 16,
    QK_CUDA_MOST_ENTRIES = 512, /* of a QK_FAMILY_TABLE in qk_cuda_convert */
};

/*
 * As qk_convert. The tensors lie on the GPU, and the format with its entries on the host: they
 * travel as a kernel's arguments. A longer table is QK_UNSUPPORTED, and is for qk_cuda_run.
 *
 * `device_seed` is null, or a seed on the GPU that replaces `seed`. The kernel reads it when it
 * runs, so a captured graph can draw anew.
 *
 * `scratch` is QK_CUDA_SCRATCH_BYTES on the GPU, aligned as a float, that no other stream uses
 * meanwhile. It may be null unless the call measures the whole tensor: to quantize or encode with
 * QK_GROUP_TENSOR, or with QK_SCALING_NV and no `tensor_scale`.
 */
QK_API qk_status qk_cuda_convert(const qk_conversion *conversion, const uint64_t *device_seed,
                                 void *scratch, int32_t device, void *stream);

/*
 * As qk_run, for QK_DIALECT_IEEE with QK_FAMILY_BLOCK or QK_FAMILY_TABLE. All arrays lie on the
 * GPU, a table's too. `device_seed` is as above. For blocks, `scratch` has room for `blocks`
 * elements; for a table it may be null.
 */
QK_API qk_status qk_cuda_run(const qk_call *call, const uint64_t *device_seed, float *scratch,
                             int32_t device, void *stream);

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
