/*
 * A panel times float32 inputs, in the verbs of a simd/ header. One row of input meets each weight
 * as it is decoded. For more, a block is decoded once, and multiplied in tiles that fill the
 * registers. Both take each sum in the same order.
 *
 * The including file sets TILE_VECTORS, the vectors of the panel in a tile.
 */
#ifndef QK_MATMUL_FLOAT_LOOPS_H
#define QK_MATMUL_FLOAT_LOOPS_H

#include "formats/scale.h"
#include "matmul/blocks.h"

enum {
    DECODE_VECTORS = 4,
    TILE_LANES = TILE_VECTORS * VEC_LANES,
    FLOAT_TILE_ROWS = 6,
};

typedef enum { DECODING_TABLE, DECODING_INT4, DECODING_INT8 } Decoding;

/* The weights of each tile's lanes lie together, column after column. */
typedef struct {
    _Alignas(64) float values[PANEL_ROWS / TILE_LANES][BLOCK_MOST_COLUMNS][TILE_LANES];
} DecodedBlock;

QK_INLINE Vec scales_load(const Layout *layout, const uint8_t *scales, size_t lane)
{
    if (layout->header.scaling == QK_SCALING_FLOAT32)
        return words_load(scales, lane);
    Scaled format = {.mapping = MAPPING_MULTIPLY, .scaling = layout->header.scaling};
    StoredScale stored = {vec_load_bytes(scales + lane), vec_splat(0)};
    return scale_expand(&format, vec_splat(layout->header.tensor_scale), stored).scale;
}

/* The element of a word's column `index`, less the zero point. */
QK_INLINE Vec word_element(Decoding decoding, const uint32_t *table, Vec word, uint32_t index,
                           Vec zero_point)
{
    Vec code = vec_shift_right(word, vec_splat(index % WORD_SIZE * 8 + index / WORD_SIZE * 4));
    code = vec_and(code, vec_splat(decoding == DECODING_INT8 ? 0xff : 0xf));
    return decoding == DECODING_TABLE ? vec_lookup(table, CODEBOOK_SHORT, code)
                                      : vec_to_float(vec_subtract(code, zero_point));
}

/* Adds the products with `input` to `sums`, or without an input fills `decoded`. */
typedef struct {
    bool multiplies;
    const FloatBlock *input;
    float *sums;
    DecodedBlock *decoded;
} DecodeTarget;

QK_INLINE void lanes_decode(Decoding decoding, const Layout *layout, const WeightBlock *block,
                            size_t first_lane, DecodeTarget target)
{
    uint32_t table[CODEBOOK_SHORT], word_columns = decoding == DECODING_INT8 ? 4 : 8;
    memcpy(table, layout->header.elements, sizeof table);
    Vec sums[DECODE_VECTORS], scales[DECODE_VECTORS], zero_points[DECODE_VECTORS];
    UNROLLED for (size_t v = 0; v < DECODE_VECTORS; v++) sums[v] = zero_points[v] = vec_splat(0);
    size_t column = 0, segment_size = layout->segment_size;
    for (size_t s = 0; s < block->segments; s++) {
        UNROLLED for (size_t v = 0; v < DECODE_VECTORS; v++)
        {
            scales[v] = scales_load(layout, block->scales[s], first_lane + v * VEC_LANES);
            if (decoding != DECODING_TABLE)
                zero_points[v] =
                    zero_points_load(layout, block->scales[s], first_lane + v * VEC_LANES);
        }
        const uint8_t *run = block->codes[s], *end = run + segment_size;
        for (; run != end; run += RUN_SIZE, column += word_columns) {
            Vec words[DECODE_VECTORS];
            UNROLLED for (size_t v = 0; v < DECODE_VECTORS; v++) words[v] =
                words_load(run, first_lane + v * VEC_LANES);
            UNROLLED for (uint32_t i = 0; i < word_columns; i++)
            {
                UNROLLED for (size_t v = 0; v < DECODE_VECTORS; v++)
                {
                    Vec element = word_element(decoding, table, words[v], i, zero_points[v]);
                    Vec weight = vec_multiply_float(element, scales[v]);
                    size_t tile = first_lane / TILE_LANES + v / TILE_VECTORS;
                    if (target.multiplies)
                        sums[v] = vec_multiply_add_float(
                            vec_splat_float(target.input->values[column + i]), weight, sums[v]);
                    else
                        vec_store(target.decoded->values[tile][column + i] +
                                      v % TILE_VECTORS * VEC_LANES,
                                  VEC_LANES, weight);
                }
            }
        }
    }
    UNROLLED for (size_t v = 0; v < DECODE_VECTORS; v++) if (target.multiplies)
        sums_add(target.sums + first_lane + v * VEC_LANES, sums[v]);
}

/* A table is the sooner way to any code only where one instruction looks it up. */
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
        Vec sums[FLOAT_TILE_ROWS][TILE_VECTORS];
        UNROLLED for (size_t row = 0; row < rows; row++)
            UNROLLED for (size_t v = 0; v < TILE_VECTORS; v++) sums[row][v] = vec_splat(0);
        _Pragma("GCC unroll 2") for (size_t column = 0; column < columns; column++)
        {
            Vec weights[TILE_VECTORS];
            UNROLLED for (size_t v = 0; v < TILE_VECTORS; v++) weights[v] =
                vec_load(decoded->values[tile][column] + v * VEC_LANES, VEC_LANES);
            UNROLLED for (size_t row = 0; row < rows; row++)
            {
                Vec input = vec_splat_float(inputs[row].values[column]);
                UNROLLED for (size_t v = 0; v < TILE_VECTORS; v++) sums[row][v] =
                    vec_multiply_add_float(input, weights[v], sums[row][v]);
            }
        }
        UNROLLED for (size_t row = 0; row < rows; row++)
            UNROLLED for (size_t v = 0; v < TILE_VECTORS; v++)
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
    UNROLLED for (size_t rows = 4; rows > 0; rows /= 2)
    {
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
