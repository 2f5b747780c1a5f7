/* Which span a thread works on, and how a span gets its scale. */
#ifndef QK_CUDA_SPANS_H
#define QK_CUDA_SPANS_H

#include "cuda/values.h"
#include "formats/scaled.h"

typedef struct {
    uint64_t index;
    uint64_t row;
    uint64_t column;
    uint64_t start;  /* the index of its first element in the matrix */
    uint64_t length; /* zero for a subgroup beyond the last span */
    uint32_t subgroup;
    uint32_t member;
} Span;

/* The greatest bits so far: as signed, a positive value's, and as unsigned, a negative one's. */
typedef struct {
    Vec as_signed;
    Vec as_unsigned;
} Peaks;

QK_DEVICE Span span_find(const Spans *spans)
{
    Span span;
    span.subgroup = 1U << spans->subgroup_bits;
    span.member = threadIdx.x & (span.subgroup - 1);
    span.index = thread_in_grid() >> spans->subgroup_bits;
    span.row = 0;
    span.start = span.column = span.index * spans->length;
    if (spans->rows > 1) {
        span.row = span.index / spans->per_row;
        span.column = (span.index - span.row * spans->per_row) * spans->length;
        span.start = span.row * spans->columns + span.column;
    }
    uint64_t left = span.index < spans->count ? spans->columns - span.column : 0;
    span.length = left < spans->length ? left : spans->length;
    return span;
}

QK_DEVICE Peaks peaks_create(void)
{
    Peaks peaks = {0, FLOAT32_SIGN};
    return peaks;
}

QK_DEVICE Peaks peaks_update(Peaks peaks, Vec x)
{
    Peaks updated = {vec_max_signed(peaks.as_signed, x), vec_max(peaks.as_unsigned, x)};
    return updated;
}

QK_DEVICE Peaks peaks_update_by_tile(Peaks peaks, const Tile *tile)
{
    FOR_EACH (lane, TILE)
        peaks = peaks_update(peaks, tile->lane[lane]);
    return peaks;
}

/* Every thread of the group must call this, and once only. */
QK_DEVICE Extremes subgroup_extremes(const Scaled *format, Peaks peaks, uint32_t subgroup)
{
    Extremes extremes = {peaks.as_signed, bits_magnitude(peaks.as_unsigned)};
    if (format->mapping == MAPPING_DIVIDE_AND_SHIFT) {
        extremes.negative = subgroup_maximum(extremes.negative, subgroup, 1);
    } else {
        extremes.positive = vec_max(extremes.positive, extremes.negative);
        extremes.negative = 0;
    }
    extremes.positive = subgroup_maximum(extremes.positive, subgroup, 0);
    return extremes;
}

/* Goes from the far end, so that the start, which the next kernel reads first, is in the cache. */
QK_DEVICE void tensor_measure(const ConvertJob *job)
{
    enum { SHARE = GROUP_THREADS * TILE };
    uint64_t threads = (uint64_t)gridDim.x * GROUP_THREADS;
    Peaks peaks = peaks_create();
    NO_UNROLL
    for (uint64_t at = job->wide_count + thread_in_grid();
         at < job->spans.rows * job->spans.columns; at += threads)
        peaks = peaks_update(peaks, value_load(job->input, at));
    NO_UNROLL
    for (int64_t end = (int64_t)job->wide_count - (int64_t)blockIdx.x * SHARE; end > 0;
         end -= (int64_t)threads * TILE) {
        int32_t left = (end < SHARE ? (int32_t)end : SHARE) - (int32_t)threadIdx.x * OCTET;
        TilePosition position = {(uint64_t)(end - left), GROUP_THREADS * OCTET, left};
        Tile tile = tile_load(job->input, position, false);
        peaks = peaks_update_by_tile(peaks, &tile);
    }
    Extremes extremes = subgroup_extremes(&job->scaled, peaks, GROUP_THREADS);
    if (threadIdx.x == 0) {
        atomicMax(&job->extremes[0], extremes.positive);
        atomicMax(&job->extremes[1], extremes.negative);
    }
}

QK_DEVICE Extremes tensor_extremes(const ConvertJob *job)
{
    Extremes extremes = {job->extremes[0], job->extremes[1]};
    return extremes;
}

/* The g of QK_SCALING_NV, which the grid's first thread stores if the job is to encode. */
QK_DEVICE Vec tensor_scale_choose(const ConvertJob *job)
{
    if (job->scaled.scaling != QK_SCALING_NV)
        return 0;
    Vec scale = job->extremes ? scale_of_tensor(job->scaled.element, job->extremes[0])
                              : job->scaled.tensor_scale;
    if (job->operation == QK_ENCODE && thread_in_grid() == 0)
        *job->packed.tensor_scale = scale;
    return scale;
}

QK_DEVICE void scale_store(const ConvertJob *job, uint64_t index, StoredScale stored)
{
    if (job->scaled.scaling == QK_SCALING_FLOAT32)
        ((uint32_t *)job->packed.scales)[index] = stored.scale;
    else
        ((uint8_t *)job->packed.scales)[index] = (uint8_t)stored.scale;
    if (job->scaled.mapping == MAPPING_DIVIDE_AND_SHIFT)
        job->packed.zero_points[index] = (uint8_t)stored.zero_point;
}

/* Also stores it, if the job is to encode. Every thread of the group must call this, once. */
QK_DEVICE GroupScale span_choose_scale(const ConvertJob *job, Span span, Peaks peaks)
{
    Extremes extremes = job->has_one_scale ? tensor_extremes(job)
                                           : subgroup_extremes(&job->scaled, peaks, span.subgroup);
    Vec tensor_scale = tensor_scale_choose(job);
    StoredScale stored = scale_choose(&job->scaled, tensor_scale, extremes);
    if (job->operation == QK_ENCODE && span.member == 0 &&
        span.index < (job->has_one_scale ? 1 : job->spans.count))
        scale_store(job, span.index, stored);
    return scale_expand(&job->scaled, tensor_scale, stored);
}

/* The scale that is stored for the span with this index. Without scaling, it is 1. */
QK_DEVICE GroupScale span_load_scale(const ConvertJob *job, uint64_t index)
{
    const Scaled *format = &job->scaled;
    GroupScale none = {FLOAT32_ONE, FLOAT32_ONE, 0};
    if (format->mapping == MAPPING_NONE)
        return none;
    index = job->has_one_scale ? 0 : index;
    StoredScale stored = {
        format->scaling == QK_SCALING_FLOAT32 ? ((const uint32_t *)job->packed.scales)[index]
                                              : ((const uint8_t *)job->packed.scales)[index],
        format->mapping == MAPPING_DIVIDE_AND_SHIFT ? job->packed.zero_points[index] : 0U};
    return scale_expand(format, format->scaling == QK_SCALING_NV ? *job->packed.tensor_scale : 0,
                        stored);
}

/* Threads look up different entries, which only shared memory serves at once. All must call this.
 */
QK_DEVICE const Codebook *codebook_share(const ConvertJob *job, const Codebook *codebook)
{
    __shared__ Codebook shared;
    if (scaled_has_codebook(&job->scaled)) {
        if (threadIdx.x < 1U << job->scaled.code_bits) {
            shared.entries[threadIdx.x] = codebook->entries[threadIdx.x];
            shared.thresholds[threadIdx.x] = codebook->thresholds[threadIdx.x];
        }
        __syncthreads();
    }
    return &shared;
}

#endif
