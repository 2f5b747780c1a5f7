/* qk_cuda_convert: cuts a matrix into spans, and chooses between tiles and single elements. */
#define QK_BUILDING
#include "qk_cuda.h"

#include "cuda/grid.h"
#include "formats/conversion.h"

_Static_assert(sizeof(ConvertParameter) <= 4096, "a kernel's parameters are limited to 4 KB");
_Static_assert((int)CODEBOOK_LONG == GROUP_THREADS, "each thread brings one entry of a codebook");

enum {
    FREE_SPAN = GROUP_THREADS * TILE, /* the length of spans that no scale dictates */
    LONGEST_TILED_SPAN = 1 << 30,
    ELEMENTS_EACH = 4,       /* for a thread that takes them singly */
    MEASURE_GROUPS_EACH = 8, /* that a multiprocessor holds at once, so that atomics are few */
};

/* Rows that no span and no byte of codes would cross anyway become one, which saves a division. */
static Spans spans_describe(const Conversion *conversion, const ConvertJob *job)
{
    Spans spans = {.rows = conversion->rows, .columns = conversion->columns, .length = 1};
    if (spans.rows == 0 || spans.columns == 0)
        return (Spans){.length = 1};
    bool is_free = job->has_one_scale || job->scaled.mapping == MAPPING_NONE;
    uint64_t length = is_free ? FREE_SPAN : lesser(conversion->format.group_size, spans.columns);
    if ((is_free || spans.columns % length == 0) &&
        (job->operation == QK_QUANTIZE || spans.columns * job->scaled.code_bits % 8 == 0)) {
        spans.columns *= spans.rows;
        spans.rows = 1;
    }
    spans.length = lesser(length, spans.columns);
    spans.per_row = divide_up(spans.columns, spans.length);
    spans.count = spans.rows * spans.per_row;
    return spans;
}

static PackedArrays packed_arrays_describe(const qk_packed *packed, const Scaled *format)
{
    PackedArrays arrays = {.codes = packed->codes.data,
                           .scales = packed->scales.data,
                           .zero_points = packed->zero_points.data,
                           .tensor_scale = packed->tensor_scale.data,
                           .row_bytes = packed->codes.columns};
    uint32_t high_half_first = format->kind == KIND_SHORT_CODEBOOK;
    for (uint32_t i = 0; i < QUAD; i++) {
        arrays.shifts[i] = (i ^ high_half_first) * format->code_bits;
        arrays.weights[i] = 1U << arrays.shifts[i];
    }
    return arrays;
}

static void job_describe_unscaled(const Conversion *conversion, ConvertJob *job)
{
    const Unscaled *format = &conversion->unscaled;
    job->scaled.unscaled = format->ieee_float;
    job->scaled.rounding =
        job->family == QK_FAMILY_FLOAT ? format->ieee_float.rounding : format->rounding;
    job->fixed = format->fixed;
    job->posit = format->posit;
    job->entry_count = (uint32_t)format->table.count;
    job->largest_entry = table_describe(format->table.entries, NULL, job->entry_count, 1).largest;
}

static void job_describe(const Conversion *conversion, ConvertJob *job)
{
    const qk_conversion *call = &conversion->call;
    *job = (ConvertJob){.operation = call->operation,
                        .family = conversion->format.family,
                        .input = {call->input.data, call->input.type},
                        .output = {call->output.data, call->output.type},
                        .packed = packed_arrays_describe(&call->packed, &conversion->scaled),
                        .scaled = conversion->scaled};
    if (conversion->is_unscaled)
        job_describe_unscaled(conversion, job);
    job->has_one_scale =
        job->scaled.mapping != MAPPING_NONE && conversion->format.group_size == QK_GROUP_TENSOR;
    job->spans = spans_describe(conversion, job);
}

static bool job_measures_tensor(const ConvertJob *job)
{
    bool measures_nv = job->scaled.scaling == QK_SCALING_NV && job->scaled.tensor_scale == 0;
    return job->operation != QK_DECODE && (job->has_one_scale || measures_nv);
}

static Kernel job_tiles_kernel(const ConvertJob *job)
{
    const Scaled *format = &job->scaled;
    if (job->operation == QK_DECODE)
        return KERNEL_tiles_decode;
    if (format->mapping != MAPPING_MULTIPLY)
        return format->mapping == MAPPING_NONE ? KERNEL_tiles_unscaled : KERNEL_tiles_linear;
    return scaling_is_mx(format->scaling)     ? KERNEL_tiles_mx
           : format->scaling == QK_SCALING_NV ? KERNEL_tiles_nv
                                              : KERNEL_tiles_codebook;
}

/* The rare formats are left out, since each case of a tile is compiled for every architecture. */
static bool job_fits_tiles(const ConvertJob *job)
{
    const Scaled *format = &job->scaled;
    bool is_rare = job->posit.is_wide ||
                   (format->unscaled.unsigned_zero && job->operation == QK_ENCODE) ||
                   (format->kind == KIND_LONG_CODEBOOK && job->operation != QK_DECODE) ||
                   (format->kind == KIND_SHORT_CODEBOOK && format->rounding.stochastic);
    Kernel kernel = job_tiles_kernel(job);
    bool loops = kernel == KERNEL_tiles_linear || kernel == KERNEL_tiles_decode;
    return !is_rare && job->spans.length % OCTET == 0 && job->spans.columns % OCTET == 0 &&
           job->spans.length <= (loops ? LONGEST_TILED_SPAN : FREE_SPAN) &&
           ((uintptr_t)job->input.data | (uintptr_t)job->output.data) % 16 == 0 &&
           (uintptr_t)job->packed.codes % 8 == 0;
}

/* Tiles bisect a list, where single elements descend the tree. */
static void thresholds_sort(const qk_format *format, Codebook *codebook)
{
    for (uint32_t i = 0; i < CODEBOOK_SHORT; i++)
        codebook->thresholds[i] = float32_to_bits(codebook_threshold(format, false, i));
}

/* One group runs even for an empty tensor, which may still have a scale to store. */
static void spans_launch(Queue *queue, Kernel kernel, uint64_t elements_each,
                         ConvertParameter *parameter)
{
    const ConvertJob *job = &parameter->job;
    Spans *spans = &parameter->job.spans;
    uint64_t threads = lesser(divide_up(spans->length, elements_each), GROUP_THREADS);
    while (1U << spans->subgroup_bits < threads)
        spans->subgroup_bits++;
    uint64_t groups = divide_up(spans->count, GROUP_THREADS >> spans->subgroup_bits);
    qk_queue_launch(queue, kernel, groups == 0 && job->operation == QK_ENCODE ? 1 : groups,
                    parameter);
}

static void tensor_measure(Queue *queue, ConvertParameter *parameter)
{
    ConvertJob *job = &parameter->job;
    uint64_t count = job->spans.rows * job->spans.columns;
    job->wide_count = (uintptr_t)job->input.data % 16 == 0 ? count - count % OCTET : 0;
    uint64_t groups =
        lesser(divide_up(count, FREE_SPAN), MEASURE_GROUPS_EACH * queue->multiprocessors);
    qk_queue_clear(queue, job->extremes, 2);
    qk_queue_launch(queue, KERNEL_tensor_maxima, groups, parameter);
}

static void job_launch_elements(Queue *queue, ConvertParameter *parameter)
{
    ConvertJob *job = &parameter->job;
    if (job->operation != QK_ENCODE || job->scaled.mapping != MAPPING_NONE)
        spans_launch(queue, KERNEL_elements_convert, ELEMENTS_EACH, parameter);
    if (job->operation == QK_ENCODE) {
        uint64_t octets = job->spans.rows * divide_up(job->spans.columns, OCTET);
        qk_queue_launch(queue, KERNEL_elements_pack, divide_up(octets, GROUP_THREADS), parameter);
    }
}

static void job_launch(Queue *queue, ConvertParameter *parameter)
{
    ConvertJob *job = &parameter->job;
    if (job->extremes)
        tensor_measure(queue, parameter);
    if (job->family == QK_FAMILY_TABLE) {
        uint64_t groups = divide_up(job->spans.columns, GROUP_ELEMENTS);
        qk_queue_launch(queue, KERNEL_elements_look_up,
                        lesser(groups, COLUMN_GROUPS_EACH * queue->multiprocessors), parameter);
    } else if (job_fits_tiles(job)) {
        spans_launch(queue, job_tiles_kernel(job), TILE, parameter);
    } else {
        job_launch_elements(queue, parameter);
    }
}

qk_status qk_cuda_convert(const qk_conversion *conversion, const uint64_t *device_seed,
                          void *scratch, int32_t device, void *stream)
{
    Conversion checked;
    qk_status status = conversion_describe(conversion, &checked);
    if (status != QK_OK)
        return status;
    if (checked.unscaled.table.count > QK_CUDA_MOST_ENTRIES)
        return QK_UNSUPPORTED;
    ConvertParameter parameter = {.codebook = checked.codebook};
    for (uint64_t i = 0; i < checked.unscaled.table.count; i++)
        parameter.entries[i] = checked.unscaled.table.entries[i];
    ConvertJob *job = &parameter.job;
    job_describe(&checked, job);
    job->seed = job->scaled.rounding.stochastic ? device_seed : NULL;
    job->extremes = job_measures_tensor(job) ? scratch : NULL;
    if (checked.rows * checked.columns > MOST_ELEMENTS || (job_measures_tensor(job) && !scratch) ||
        (uintptr_t)job->extremes % sizeof *job->extremes != 0 ||
        (uintptr_t)job->seed % sizeof *job->seed != 0)
        return QK_INVALID_ARGUMENT;
    if (job_fits_tiles(job) && job_tiles_kernel(job) == KERNEL_tiles_codebook)
        thresholds_sort(&checked.format, &parameter.codebook);
    Queue queue = qk_queue_enter(device, stream);
    job_launch(&queue, &parameter);
    return qk_queue_leave(&queue);
}
