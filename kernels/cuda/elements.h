/* qk_cuda_convert for any shape, alignment and format, one element at a time. */
#ifndef QK_CUDA_ELEMENTS_H
#define QK_CUDA_ELEMENTS_H

#include "cuda/codes.h"
#include "cuda/shared_table.h"
#include "cuda/spans.h"
#include "formats/noise.h"
#include "formats/posit.h"

QK_DEVICE Vec element_quantize(const ConvertJob *job, const Codebook *codebook, GroupScale group,
                               Vec x, Vec noise)
{
    if (job->scaled.mapping != MAPPING_NONE)
        return scaled_quantize(&job->scaled, codebook, group, x, noise);
    if (job->family == QK_FAMILY_FLOAT)
        return ieee_float_round(job->scaled.unscaled, x, noise);
    if (job->family == QK_FAMILY_FIXED)
        return ieee_fixed_round(job->fixed, job->scaled.rounding, x, noise);
    return posit_round_unscaled(job->posit, x);
}

QK_DEVICE GroupScale elements_choose_scale(const ConvertJob *job, Span span)
{
    Peaks peaks = peaks_create();
    NO_UNROLL
    for (uint64_t i = span.member; i < span.length && !job->has_one_scale; i += span.subgroup)
        peaks = peaks_update(peaks, value_load(job->input, span.start + i));
    return span_choose_scale(job, span, peaks);
}

/* Quantizes or decodes. To encode it only stores the scales, since spans may share a byte. */
QK_DEVICE void elements_convert(const ConvertJob *job, const Codebook *given)
{
    const Codebook *codebook = codebook_share(job, given);
    Span span = span_find(&job->spans);
    GroupScale group = {0, 0, 0};
    if (job->operation != QK_DECODE && job->scaled.mapping != MAPPING_NONE)
        group = elements_choose_scale(job, span);
    if (job->operation == QK_ENCODE || span.length == 0)
        return;
    if (job->operation == QK_DECODE)
        group = span_load_scale(job, span.index);
    NoiseKey key = key_load(job->scaled.rounding, job->seed);
    NO_UNROLL
    for (uint64_t i = span.member; i < span.length; i += span.subgroup) {
        uint64_t at = span.start + i;
        Vec result = job->operation == QK_DECODE
                         ? scaled_decode(&job->scaled, codebook, group,
                                         code_load(job, span.row, span.column + i))
                         : element_quantize(job, codebook, group, value_load(job->input, at),
                                            noise_of_element(key, at));
        value_store(job->output, at, result);
    }
}

/* The codes of up to an octet, from the lowest bit. */
QK_DEVICE uint64_t octet_encode(const ConvertJob *job, const Codebook *codebook, uint64_t row,
                                uint64_t first, uint64_t end)
{
    const Spans *spans = &job->spans;
    NoiseKey key = key_load(job->scaled.rounding, job->seed);
    uint64_t bytes = 0, span = first / spans->length, column = first;
    NO_UNROLL
    for (; column < end; span++) {
        GroupScale group = span_load_scale(job, row * spans->per_row + span);
        NO_UNROLL
        for (; column < end && column < (span + 1) * spans->length; column++) {
            uint64_t at = row * spans->columns + column;
            uint64_t code = scaled_encode(&job->scaled, codebook, group, value_load(job->input, at),
                                          noise_of_element(key, at));
            bytes |= code << code_shift(job, column);
        }
    }
    return bytes;
}

/* Encodes with the scales that are stored. A thread takes an octet of a row, and owns its bytes. */
QK_DEVICE void elements_pack(const ConvertJob *job, const Codebook *given)
{
    const Codebook *codebook = codebook_share(job, given);
    uint64_t columns = job->spans.columns, octets = (columns + OCTET - 1) / OCTET;
    uint64_t row = thread_in_grid() / octets, first = (thread_in_grid() - row * octets) * OCTET;
    if (row >= job->spans.rows)
        return;
    uint64_t end = first + OCTET < columns ? first + OCTET : columns;
    uint64_t bytes = octet_encode(job, codebook, row, first, end);
    uint32_t bits = (uint32_t)(end - first) * job->scaled.code_bits;
    if (bits % 8 != 0)
        bytes |= (uint64_t)job->scaled.padding << bits / 8 * 8;
    bytes_store(row_octet_codes(job, row, first), (bits + 7) / 8, bytes);
}

/* QK_FAMILY_TABLE. The entries go to shared memory first, where they have an address. */
QK_DEVICE void elements_look_up(const ConvertJob *job, const float *given)
{
    __shared__ float entries[QK_CUDA_MOST_ENTRIES];
    NO_UNROLL
    for (uint32_t i = threadIdx.x; i < job->entry_count; i += GROUP_THREADS)
        entries[i] = given[i];
    __syncthreads();
    Table table = {entries, NULL, job->entry_count, job->largest_entry, 1};
    SharedTable shared = {NULL, NULL, 0, 0};
    bool bisects = shared_table_load(table, &shared);
    NO_UNROLL
    for (uint64_t at = thread_in_grid(); at < job->spans.columns;
         at += (uint64_t)gridDim.x * GROUP_THREADS) {
        Vec x = value_load(job->input, at);
        Vec found = bisects ? shared_table_round(shared, table, x) : table_round(table, x);
        value_store(job->output, at, ieee_table_correct(x, found));
    }
}

#endif
