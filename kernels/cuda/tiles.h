/*
 * qk_cuda_convert where every span is whole, aligned octets. A thread holds a tile in registers and
 * takes it through the steps of formats/scaled.h. Each step chooses its case once for the tile, so
 * that the cases of the steps add up in code, and do not multiply.
 */
#ifndef QK_CUDA_TILES_H
#define QK_CUDA_TILES_H

#include "cuda/codes.h"
#include "cuda/spans.h"
#include "formats/noise.h"
#include "formats/posit.h"

/* Replaces each `x` of a tile. */
#define TILE_MAP(tile, expression)                                                                 \
    do {                                                                                           \
        FOR_EACH (lane, TILE) {                                                                    \
            Vec x = (tile)->lane[lane];                                                            \
            (tile)->lane[lane] = (expression);                                                     \
        }                                                                                          \
    } while (0)

/* A thread's first tile. Spans are shorter than 2^31 here. */
QK_DEVICE TilePosition tile_first(Span span)
{
    uint32_t offset = span.member * OCTET;
    TilePosition position = {span.start + offset, span.subgroup * OCTET,
                             (int32_t)span.length - (int32_t)offset};
    return position;
}

QK_DEVICE TilePosition tile_next(TilePosition position)
{
    position.at += (uint64_t)TILE_OCTETS * position.stride;
    position.left -= (int32_t)(TILE_OCTETS * position.stride);
    return position;
}

/* Knowing that an octet is aligned, the compiler shares most of the work among its lanes. */
QK_DEVICE Vec tile_noise(NoiseKey key, TilePosition position, uint32_t lane)
{
    return noise_of_element(key, tile_octet_start(position, lane / OCTET) / OCTET * OCTET |
                                     lane % OCTET);
}

/* The job's format, rounding to nearest, with two of its cases made constants. */
QK_DEVICE Scaled scaled_case(const ConvertJob *job, uint32_t kind, uint32_t mapping)
{
    Scaled format = job->scaled;
    format.kind = kind;
    format.mapping = mapping;
    format.rounding.stochastic = false;
    return format;
}

QK_DEVICE void tile_map(const ConvertJob *job, uint32_t mapping, GroupScale group, Tile *tile)
{
    Scaled format = scaled_case(job, job->scaled.kind, mapping);
    TILE_MAP(tile, scaled_map(&format, group, x, 0));
}

QK_DEVICE void tile_unmap(const ConvertJob *job, uint32_t mapping, GroupScale group, Tile *tile)
{
    Scaled format = scaled_case(job, job->scaled.kind, mapping);
    TILE_MAP(tile, scaled_unmap(&format, group, x));
}

QK_DEVICE void tile_round_stochastic(const ConvertJob *job, TilePosition position, Tile *tile)
{
    Rounding rounding = job->scaled.rounding;
    rounding.stochastic = true;
    NoiseKey key = key_load(rounding, job->seed);
    TILE_MAP(tile, element_round_stochastic(job->scaled.element, job->scaled.kind, rounding, x,
                                            tile_noise(key, position, lane)));
}

/* A float has a negative zero, here and in encoding without scales. */
QK_DEVICE void tile_find_codes(const ConvertJob *job, uint32_t kind, Tile *tile)
{
    Scaled format = scaled_case(job, kind, job->scaled.mapping);
    format.element.zero_sign = FLOAT32_SIGN;
    TILE_MAP(tile, scaled_find_code(&format, NULL, x, 0));
}

/*
 * What codebook_search gives, from thresholds that ascend. Counting in bytes makes each step a
 * load, a comparison and an addition, where a step down the tree takes twice that.
 */
QK_DEVICE Vec thresholds_count_below(const uint32_t *thresholds, Vec x)
{
    uint32_t bytes = 0;
    FOR_EACH (level, 4) {
        uint32_t step = CODEBOOK_SHORT / 2 >> level;
        Vec threshold = *(const uint32_t *)((const char *)(thresholds + step - 1) + bytes);
        if (vec_less_float(threshold, x))
            bytes += step * (uint32_t)sizeof *thresholds;
    }
    return bytes / (uint32_t)sizeof *thresholds;
}

/* From values in the element's range to codes, or to elements if the job is to quantize. */
QK_DEVICE void tile_round(const ConvertJob *job, const Codebook *codebook, Tile *tile)
{
    uint32_t kind = job->scaled.kind;
    bool encodes = job->operation == QK_ENCODE;
    if (kind == KIND_FLOAT && encodes) {
        tile_find_codes(job, KIND_FLOAT, tile);
    } else if (kind == KIND_FLOAT) {
        TILE_MAP(tile, element_round(job->scaled.element, KIND_FLOAT, x));
    } else if (kind == KIND_INTEGER && encodes) {
        tile_find_codes(job, KIND_INTEGER, tile);
    } else if (kind == KIND_INTEGER) {
        TILE_MAP(tile, element_round(job->scaled.element, KIND_INTEGER, x));
    } else {
        TILE_MAP(tile, thresholds_count_below(codebook->thresholds, x));
        if (!encodes)
            TILE_MAP(tile, codebook_decode(codebook, CODEBOOK_SHORT, x));
    }
}

QK_DEVICE void tile_store_elements(const ConvertJob *job, GroupScale group, TilePosition position,
                                   Tile *tile)
{
    if (job->scaled.mapping == MAPPING_DIVIDE_AND_SHIFT)
        tile_unmap(job, MAPPING_DIVIDE_AND_SHIFT, group, tile);
    else if (job->scaled.mapping != MAPPING_NONE)
        tile_unmap(job, MAPPING_MULTIPLY, group, tile);
    tile_store(job->output, position, tile);
}

QK_DEVICE void tile_finish(const ConvertJob *job, const Codebook *codebook, GroupScale group,
                           TilePosition position, Tile *tile)
{
    if (job->scaled.mapping == MAPPING_MULTIPLY)
        tile_map(job, MAPPING_MULTIPLY, group, tile);
    else
        tile_map(job, MAPPING_DIVIDE, group, tile);
    if (job->scaled.mapping == MAPPING_DIVIDE_AND_SHIFT)
        TILE_MAP(tile, vec_add_float(x, group.zero));
    if (job->scaled.rounding.stochastic)
        tile_round_stochastic(job, position, tile);
    tile_round(job, codebook, tile);
    if (job->operation == QK_QUANTIZE) {
        tile_store_elements(job, group, position, tile);
        return;
    }
    TileCodes words = tile_pack(&job->packed, tile);
    FOR_EACH (i, TILE / QUAD)
        words.word[i] = vec_clear(words.word[i], bits_is_nan(group.scale));
    tile_store_codes(job, position, words);
}

/*
 * To quantize or encode with scales. A codebook is short, and rounds to nearest. The last tile to
 * be measured stays in registers, so a span that is one tile a thread is read once. The tiles of a
 * longer one are read again backwards, the latest from the cache.
 */
QK_DEVICE void tiles_convert_scaled(const ConvertJob *job, const Codebook *given,
                                    bool has_long_spans)
{
    Span span = span_find(&job->spans);
    TilePosition position = tile_first(span);
    uint32_t step = TILE_OCTETS * position.stride, earlier = 0;
    Peaks peaks = peaks_create();
    Tile tile;
    NO_UNROLL
    for (;; position = tile_next(position), earlier++) {
        tile = tile_load(job->input, position, false);
        peaks = peaks_update_by_tile(peaks, &tile);
        if (!has_long_spans || position.left <= (int32_t)step)
            break;
    }
    const Codebook *codebook = codebook_share(job, given);
    GroupScale group = span_choose_scale(job, span, peaks);
    if (position.left <= 0)
        return;
    NO_UNROLL
    for (;;) {
        tile_finish(job, codebook, group, position, &tile);
        if (earlier-- == 0)
            return;
        position.at -= step;
        position.left += (int32_t)step;
        tile = tile_load(job->input, position, false);
    }
}

QK_DEVICE void tile_round_unscaled(const ConvertJob *job, bool stochastic, TilePosition position,
                                   Tile *tile)
{
    IeeeFloat format = job->scaled.unscaled;
    format.rounding.stochastic = stochastic;
    NoiseKey key = key_load(job->scaled.rounding, stochastic ? job->seed : NULL);
    if (job->family == QK_FAMILY_FLOAT)
        TILE_MAP(tile, ieee_float_round(format, x, tile_noise(key, position, lane)));
    else
        TILE_MAP(tile,
                 ieee_fixed_round(job->fixed, format.rounding, x, tile_noise(key, position, lane)));
}

/* To quantize or encode without scales. A posit is not wide. A span is one tile a thread. */
QK_DEVICE void tiles_convert_unscaled(const ConvertJob *job)
{
    TilePosition position = tile_first(span_find(&job->spans));
    if (position.left <= 0)
        return;
    Tile tile = tile_load(job->input, position, true);
    Posit posit = job->posit;
    posit.is_wide = false;
    if (job->family == QK_FAMILY_POSIT)
        TILE_MAP(&tile, posit_round_unscaled(posit, x));
    else if (job->scaled.rounding.stochastic)
        tile_round_unscaled(job, true, position, &tile);
    else
        tile_round_unscaled(job, false, position, &tile);
    if (job->operation == QK_QUANTIZE) {
        tile_store(job->output, position, &tile);
        return;
    }
    Element element = job->scaled.element;
    element.zero_sign = FLOAT32_SIGN;
    TILE_MAP(&tile, float_encode_exact(element, x));
    tile_store_codes(job, position, tile_pack(&job->packed, &tile));
}

/* The element of each code, in shared memory. Every thread of the group must call this. */
QK_DEVICE const uint32_t *elements_share(const ConvertJob *job, const Codebook *codebook)
{
    __shared__ uint32_t elements[CODEBOOK_LONG];
    const Scaled *format = &job->scaled;
    if (threadIdx.x < 1U << format->code_bits)
        elements[threadIdx.x] = scaled_has_codebook(format)
                                    ? codebook->entries[threadIdx.x]
                                    : element_decode(format->element, format->kind, threadIdx.x);
    __syncthreads();
    return elements;
}

QK_DEVICE void tiles_decode(const ConvertJob *job, const Codebook *codebook)
{
    const uint32_t *elements = elements_share(job, codebook);
    Span span = span_find(&job->spans);
    TilePosition position = tile_first(span);
    if (position.left <= 0)
        return;
    TileCodes words = tile_load_codes(job, position);
    GroupScale group = span_load_scale(job, span.index);
    NO_UNROLL
    for (;;) {
        Tile tile;
        FOR_EACH (lane, TILE)
            tile.lane[lane] = elements[tile_code(job, words, lane)];
        tile_store_elements(job, group, position, &tile);
        position = tile_next(position);
        if (position.left <= 0)
            return;
        words = tile_load_codes(job, position);
    }
}

#endif
