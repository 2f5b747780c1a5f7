/*
 * A panel times float32 inputs, in the verbs of a simd/ header. One row of input meets each weight
 * as it is decoded. For more, a block is decoded once, and multiplied in tiles that fill the
 * registers. Both sum a block from zero, column after column, and then add that to the total.
 */
#ifndef QK_MATMUL_FLOAT_LOOPS_H
#define QK_MATMUL_FLOAT_LOOPS_H

#include "formats/scale.h"
#include "matmul/blocks.h"

enum { DECODE_VECTORS = 4, FLOAT_TILE_ROWS = 6 };

typedef enum { DECODING_TABLE, DECODING_INT4, DECODING_INT8 } Decoding;

/* The weights of each tile's lanes lie together, column after column. */
typedef struct {
    _Alignas(64) float values[PANEL_ROWS / TILE_LANES][BLOCK_MOST_COLUMNS][TILE_LANES];
} DecodedBlock;

QK_INLINE void sums_add(float *sums, Vec sum)
{
    vec_store(sums, VEC_LANES, vec_add_float(vec_load(sums, VEC_LANES), sum));
}

QK_INLINE Vec scales_load(const Layout *layout, const WeightBlock *block, size_t segment,
                          size_t lane)
{
    const uint8_t *scales = block->scales[segment];
    if (layout->header.scaling == QK_SCALING_FLOAT32)
        return words_load(block, scales, lane);
    Scaled format = {.mapping = MAPPING_MULTIPLY, .scaling = layout->header.scaling};
    StoredScale stored = {vec_load_bytes(scales + lane), vec_splat(0)};
    return scale_expand(&format, vec_splat(layout->header.tensor_scale), stored).scale;
}

/* Adds the products with `input` to `sums`, or else fills `decoded`. */
typedef struct {
    bool multiplies; /* a constant */
    const FloatBlock *input;
    float *sums;
    DecodedBlock *decoded;
} DecodeTarget;

/* The registers of DECODE_VECTORS adjacent vectors of a panel, at one segment. */
typedef struct {
    size_t first_lane;
    uint32_t table[CODEBOOK_SHORT];
    Vec scales[DECODE_VECTORS];
    Vec zero_points[DECODE_VECTORS];
    Vec sums[DECODE_VECTORS];
} Decoder;

/* The weights at a word's column `index`. */
QK_INLINE Vec word_decode(Decoding decoding, const Decoder *decoder, size_t v, Vec word,
                          size_t index)
{
    Vec code = vec_shift_right(word, vec_splat(word_shift(index)));
    code = vec_and(code, vec_splat(decoding == DECODING_INT8 ? 0xff : 0xf));
    Vec element = decoding == DECODING_TABLE
                      ? vec_lookup(decoder->table, CODEBOOK_SHORT, code)
                      : vec_to_float(vec_subtract(code, decoder->zero_points[v]));
    return vec_multiply_float(element, decoder->scales[v]);
}

QK_INLINE void column_use(DecodeTarget target, Decoder *decoder, size_t v, size_t column,
                          Vec weights)
{
    if (target.multiplies) {
        Vec input = vec_splat_float(target.input->values[column]);
        decoder->sums[v] = vec_multiply_add_float(input, weights, decoder->sums[v]);
    } else {
        size_t tile = decoder->first_lane / TILE_LANES + v / TILE_VECTORS;
        float *lanes = target.decoded->values[tile][column];
        vec_store(lanes + v % TILE_VECTORS * VEC_LANES, VEC_LANES, weights);
    }
}

QK_INLINE void segment_decode(Decoding decoding, const Layout *layout, const WeightBlock *block,
                              size_t segment, Decoder *decoder, DecodeTarget target)
{
    FOR_UNROLLED (v, DECODE_VECTORS) {
        size_t lane = decoder->first_lane + v * VEC_LANES;
        decoder->scales[v] = scales_load(layout, block, segment, lane);
        if (decoding != DECODING_TABLE)
            decoder->zero_points[v] = zero_points_load(layout, block->scales[segment], lane);
    }
    size_t column = segment * layout->segment_columns;
    size_t word_columns = decoding == DECODING_INT8 ? 4 : 8;
    const uint8_t *run = block->codes[segment], *end = run + layout->segment_size;
    for (; run != end; run += RUN_SIZE, column += word_columns) {
        Vec words[DECODE_VECTORS];
        FOR_UNROLLED (v, DECODE_VECTORS)
            words[v] = words_load(block, run, decoder->first_lane + v * VEC_LANES);
        FOR_UNROLLED (i, word_columns)
            FOR_UNROLLED (v, DECODE_VECTORS)
                column_use(target, decoder, v, column + i,
                           word_decode(decoding, decoder, v, words[v], i));
    }
}

QK_INLINE void lanes_decode(Decoding decoding, const Layout *layout, const WeightBlock *block,
                            size_t first_lane, DecodeTarget target)
{
    Decoder decoder = {.first_lane = first_lane};
    memcpy(decoder.table, layout->header.elements, sizeof decoder.table);
    for (size_t segment = 0; segment < block->segments; segment++)
        segment_decode(decoding, layout, block, segment, &decoder, target);
    if (!target.multiplies)
        return;
    FOR_UNROLLED (v, DECODE_VECTORS)
        sums_add(target.sums + first_lane + v * VEC_LANES, decoder.sums[v]);
}

/* A table beats converting an integer only where one instruction looks it up. */
QK_INLINE void block_decode(const Layout *layout, const WeightBlock *block, DecodeTarget target)
{
    bool has_table =
        !layout_has_integers(layout) || (VEC_LANES >= 16 && !layout_has_zero_points(layout));
    for (size_t lane = 0; lane < PANEL_ROWS; lane += (size_t)DECODE_VECTORS * VEC_LANES) {
        if (layout->header.code_bits == 8)
            lanes_decode(DECODING_INT8, layout, block, lane, target);
        else if (has_table)
            lanes_decode(DECODING_TABLE, layout, block, lane, target);
        else
            lanes_decode(DECODING_INT4, layout, block, lane, target);
    }
}

/* `rows` is a constant. */
QK_INLINE void float_tiles_multiply(size_t rows, const DecodedBlock *decoded, size_t columns,
                                    const FloatBlock *inputs, float (*totals)[PANEL_ROWS])
{
    for (size_t tile = 0; tile < PANEL_ROWS / TILE_LANES; tile++) {
        Vec sums[FLOAT_TILE_ROWS][TILE_VECTORS], weights[TILE_VECTORS];
        FOR_UNROLLED (row, rows)
            FOR_UNROLLED (v, TILE_VECTORS)
                sums[row][v] = vec_splat(0);
#pragma GCC unroll 2
        for (size_t column = 0; column < columns; column++) {
            FOR_UNROLLED (v, TILE_VECTORS)
                weights[v] = vec_load(decoded->values[tile][column] + v * VEC_LANES, VEC_LANES);
            FOR_UNROLLED (row, rows) {
                Vec input = vec_splat_float(inputs[row].values[column]);
                FOR_UNROLLED (v, TILE_VECTORS)
                    sums[row][v] = vec_multiply_add_float(input, weights[v], sums[row][v]);
            }
        }
        FOR_UNROLLED (row, rows)
            FOR_UNROLLED (v, TILE_VECTORS)
                sums_add(totals[row] + tile * TILE_LANES + v * VEC_LANES, sums[row][v]);
    }
}

static void float_block_multiply(const PanelProduct *product, const WeightBlock *block,
                                 const FloatBlock *inputs)
{
    DecodedBlock decoded;
    block_decode(product->layout, block, (DecodeTarget){.decoded = &decoded});
    size_t columns = block->segments * product->layout->segment_columns, row = 0;
    for (; product->rows - row >= FLOAT_TILE_ROWS; row += FLOAT_TILE_ROWS)
        float_tiles_multiply(FLOAT_TILE_ROWS, &decoded, columns, inputs + row, product->sums + row);
    FOR_UNROLLED (halving, 3) {
        size_t rows = 4U >> halving;
        if (product->rows - row >= rows) {
            float_tiles_multiply(rows, &decoded, columns, inputs + row, product->sums + row);
            row += rows;
        }
    }
}

static void loop_multiply_floats(const PanelProduct *product)
{
    const FloatBlock *inputs = product->inputs;
    BlockWalk walk = walk_start(product->layout);
    for (WeightBlock block; walk_take(product, &walk, &block); inputs += product->rows) {
        if (product->rows == 1)
            block_decode(product->layout, &block,
                         (DecodeTarget){.multiplies = true, inputs, product->sums[0]});
        else
            float_block_multiply(product, &block, inputs);
    }
}

#endif
