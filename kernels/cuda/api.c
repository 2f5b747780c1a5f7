/* The public kernels: each checks its arguments, describes the format and queues its job. */
#define QK_BUILDING
#include "qk_cuda.h"

#include "cuda/grid.h"
#include "formats/describe_ieee.h"
#include "formats/versioned.h"

static bool array_is_valid(const void *array, uint64_t count)
{
    return count == 0 || (array && (uintptr_t)array % sizeof(float) == 0 && count <= MOST_ELEMENTS);
}

/* A misaligned access would end every use of the GPU in this process, so it is refused here. */
static bool arrays_describe(const float *input, const void *noise, float *output, uint8_t *clamped,
                            uint64_t count, Arrays *arrays)
{
    uintptr_t addresses = (uintptr_t)input | (uintptr_t)noise | (uintptr_t)output;
    bool aligned = addresses % (QUAD * sizeof(float)) == 0 && (uintptr_t)clamped % QUAD == 0;
    *arrays = (Arrays){(const void *)input, noise, (void *)output, clamped, count, aligned};
    return array_is_valid(input, count) && array_is_valid(output, count) &&
           (!noise || array_is_valid(noise, count));
}

static qk_status map_run(Kernel kernel, Job *job, int32_t device, void *stream)
{
    Queue queue = qk_queue_enter(device, stream);
    qk_grid_map(&queue, kernel, job);
    return qk_queue_leave(&queue);
}

static qk_status blocks_run(void (*divide)(Queue *, Job *), Job *job, int32_t device, void *stream)
{
    if (job->arrays.count > 0 && !array_is_valid(job->layout.maxima, job->layout.blocks))
        return QK_INVALID_ARGUMENT;
    Queue queue = qk_queue_enter(device, stream);
    if (job->arrays.count > 0)
        divide(&queue, job);
    return qk_queue_leave(&queue);
}

/* A format is stochastic if it is given a seed, which a GPU has no other use for. */
static const uint64_t *seed_for(const uint32_t *noise)
{
    static const uint64_t unused = 0;
    return noise ? &unused : NULL;
}

qk_status qk_cuda_float(const float *input, const uint32_t *noise, float *output, uint64_t count,
                        int32_t exponent_bits, int32_t mantissa_bits, qk_dialect dialect,
                        int32_t device, void *stream)
{
    Job job = {0};
    if (!arrays_describe(input, noise, output, NULL, count, &job.arrays))
        return QK_INVALID_ARGUMENT;
    if (dialect != QK_DIALECT_QTORCH_0_2 && dialect != QK_DIALECT_QTORCH_0_3)
        return QK_UNSUPPORTED;
    if (!minifloat_describe(exponent_bits, mantissa_bits, dialect, seed_for(noise), &job.minifloat))
        return QK_INVALID_FORMAT;
    Kernel kernel = !job.minifloat.subnormals ? KERNEL_float_flushing
                    : exponent_bits < 8       ? KERNEL_float_gradual
                                              : KERNEL_float_unbounded;
    return map_run(kernel, &job, device, stream);
}

qk_status qk_cuda_fixed(const float *input, const float *noise, float *output, uint8_t *clamped,
                        uint64_t count, int32_t word_bits, int32_t fraction_bits, uint32_t flags,
                        int32_t device, void *stream)
{
    Job job = {0};
    if (!arrays_describe(input, noise, output, clamped, count, &job.arrays))
        return QK_INVALID_ARGUMENT;
    if (flags & ~(uint32_t)(QK_FIXED_CLAMP | QK_FIXED_SYMMETRIC))
        return QK_UNSUPPORTED;
    if (!fixed_describe(word_bits, fraction_bits, flags, &job.fixed))
        return QK_INVALID_FORMAT;
    return map_run(noise ? KERNEL_fixed_stochastic : KERNEL_fixed_nearest, &job, device, stream);
}

static uint64_t count_multiply_saturating(uint64_t a, uint64_t b)
{
    return b != 0 && a > UINT64_MAX / b ? UINT64_MAX : a * b;
}

qk_status qk_cuda_block(const float *input, const uint32_t *noise, float *output, float *scratch,
                        uint64_t outer, uint64_t blocks, uint64_t inner, int32_t word_bits,
                        int32_t device, void *stream)
{
    Job job = {.layout = {.blocks = blocks, .inner = inner, .maxima = (void *)scratch}};
    uint64_t count = count_multiply_saturating(count_multiply_saturating(outer, blocks), inner);
    if (!arrays_describe(input, noise, output, NULL, count, &job.arrays))
        return QK_INVALID_ARGUMENT;
    if (!block_describe(word_bits, seed_for(noise), &job.block))
        return QK_INVALID_FORMAT;
    return blocks_run(qk_grid_block, &job, device, stream);
}

qk_status qk_cuda_block_simulated(const float *input, const float *noise, float *output,
                                  float *scratch, uint64_t count, int32_t word_bits, int32_t device,
                                  void *stream)
{
    Job job = {.layout = {.blocks = 1, .inner = count, .maxima = (void *)scratch},
               .word_bits = word_bits};
    if (!arrays_describe(input, noise, output, NULL, count, &job.arrays))
        return QK_INVALID_ARGUMENT;
    if (!block_describe(word_bits, NULL, &job.block))
        return QK_INVALID_FORMAT;
    return blocks_run(qk_grid_block_simulated, &job, device, stream);
}

qk_status qk_cuda_posit(const float *input, float *output, uint64_t count, int32_t word_bits,
                        int32_t exponent_bits, float scale, int32_t device, void *stream)
{
    Job job = {0};
    if (!arrays_describe(input, NULL, output, NULL, count, &job.arrays))
        return QK_INVALID_ARGUMENT;
    if (!posit_describe(word_bits, exponent_bits, scale, &job.posit))
        return QK_INVALID_FORMAT;
    return map_run(scale == 1 ? KERNEL_posit_unscaled : KERNEL_posit_scaled, &job, device, stream);
}

qk_status qk_cuda_posit_activation(const float *input, float *output, uint64_t count,
                                   int32_t word_bits, qk_activation activation, int32_t device,
                                   void *stream)
{
    static const Kernel kernels[] = {[QK_ACTIVATION_SIGMOID] = KERNEL_posit_sigmoid,
                                     [QK_ACTIVATION_TANH] = KERNEL_posit_tanh,
                                     [QK_ACTIVATION_TANH_ENHANCED] = KERNEL_posit_tanh_enhanced};
    Job job = {0};
    if (!arrays_describe(input, NULL, output, NULL, count, &job.arrays))
        return QK_INVALID_ARGUMENT;
    if (activation < QK_ACTIVATION_SIGMOID || activation > QK_ACTIVATION_TANH_ENHANCED)
        return QK_UNSUPPORTED;
    if (!posit_describe(word_bits, 0, 1, &job.posit))
        return QK_INVALID_FORMAT;
    return map_run(kernels[activation], &job, device, stream);
}

static qk_status table_run(Job *job, int32_t device, void *stream)
{
    Table table = job->table;
    if (!array_is_valid(table.entries, table.count) ||
        (table.hints && !array_is_valid(table.hints, table.count)))
        return QK_INVALID_ARGUMENT;
    return map_run(KERNEL_table_lookup, job, device, stream);
}

qk_status qk_cuda_table(const float *input, float *output, uint64_t count, const float *entries,
                        const float *hints, uint64_t entry_count, float scale, int32_t device,
                        void *stream)
{
    Job job = {.table = {.entries = entries, .hints = hints, .count = entry_count, .scale = scale}};
    if (!arrays_describe(input, NULL, output, NULL, count, &job.arrays))
        return QK_INVALID_ARGUMENT;
    return table_run(&job, device, stream);
}

static qk_status ieee_block_run(const qk_call *call, Job *job, int32_t device, void *stream)
{
    if (!call_has_whole_blocks(call))
        return QK_INVALID_ARGUMENT;
    if (!ieee_block_describe(call->word_bits, call_seed(call), &job->block))
        return QK_INVALID_FORMAT;
    job->layout.blocks = call->blocks;
    job->layout.inner = call->inner;
    return blocks_run(qk_grid_block, job, device, stream);
}

qk_status qk_cuda_run(const qk_call *call, const uint64_t *device_seed, float *scratch,
                      int32_t device, void *stream)
{
    qk_call known = {0};
    qk_status status = versioned_read(call, sizeof known, &known, sizeof known);
    if (status != QK_OK)
        return status;
    Job job = {.layout.maxima = (void *)scratch,
               .seed = known.flags & QK_STOCHASTIC ? device_seed : NULL};
    if (!arrays_describe(known.input, NULL, known.output, NULL, known.count, &job.arrays) ||
        (uintptr_t)job.seed % sizeof *job.seed != 0)
        return QK_INVALID_ARGUMENT;
    if (known.dialect != QK_DIALECT_IEEE)
        return QK_UNSUPPORTED;
    if (known.family == QK_FAMILY_BLOCK && !(known.flags & ~(uint32_t)QK_STOCHASTIC))
        return ieee_block_run(&known, &job, device, stream);
    if (known.family != QK_FAMILY_TABLE || known.flags)
        return QK_UNSUPPORTED;
    job.table = (Table){known.entries, known.hints, known.entry_count, 0, (float)known.scale};
    job.table_is_ieee = true;
    return table_run(&job, device, stream);
}

qk_status qk_cuda_upload(const float *host_values, float *output, uint64_t count, int32_t device,
                         void *stream)
{
    if (!array_is_valid(host_values, count) || !array_is_valid(output, count))
        return QK_INVALID_ARGUMENT;
    Queue queue = qk_queue_enter(device, stream);
    for (uint64_t done = 0; done < count; done += UPLOAD_VALUES) {
        Upload upload = {.output = (void *)(output + done), .count = UPLOAD_VALUES};
        if (count - done < UPLOAD_VALUES)
            upload.count = (uint32_t)(count - done);
        memcpy(upload.values, host_values + done, upload.count * sizeof(float));
        qk_queue_launch(&queue, KERNEL_upload, 1, &upload);
    }
    return qk_queue_leave(&queue);
}
