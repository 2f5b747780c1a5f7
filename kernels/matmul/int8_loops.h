/*
 * A panel of integers times int8 inputs, in the verbs of a simd/ header and of its dot_ header.
 * The codes are multiplied as they are stored, and the zero point's share is taken off each sum.
 *
 * The including file sets TILE_VECTORS, the vectors of the panel in a tile.
 */
#ifndef QK_MATMUL_INT8_LOOPS_H
#define QK_MATMUL_INT8_LOOPS_H

#include "matmul/blocks.h"

#ifndef I8ROWS
#define I8ROWS 4
#endif
enum { INT8_TILE_ROWS = I8ROWS };

/* Some rows of the input, and some lanes of the panel. `rows` and `code_bits` are constants. */
typedef struct {
    size_t rows;
    uint32_t code_bits;
    const Layout *layout;
    const Int8Block *inputs;
    size_t first_lane;
    float (*sums)[PANEL_ROWS];
} Int8Tile;

typedef Vec TileDots[INT8_TILE_ROWS][TILE_VECTORS];

/* Adds the products of four columns, whose codes have a byte each. */
QK_INLINE void dots_add_columns(Int8Tile tile, const Vec codes[TILE_VECTORS], size_t column,
                                TileDots dots)
{
    UNROLLED for (size_t row = 0; row < tile.rows; row++)
    {
        uint32_t four;
        memcpy(&four, tile.inputs[row].integers + column, sizeof four);
        UNROLLED for (size_t v = 0; v < TILE_VECTORS; v++) dots[row][v] =
            tile.code_bits == 4 ? dot_add_nibbles(dots[row][v], codes[v], vec_splat(four))
                                : dot_add_bytes(dots[row][v], codes[v], vec_splat(four));
    }
}

QK_INLINE void dots_add_run(Int8Tile tile, const uint8_t *run, size_t column, TileDots dots)
{
    Vec words[TILE_VECTORS], codes[TILE_VECTORS];
    UNROLLED for (size_t v = 0; v < TILE_VECTORS; v++) words[v] =
        words_load(run, tile.first_lane + v * VEC_LANES);
    if (tile.code_bits == 8) {
        dots_add_columns(tile, words, column, dots);
        return;
    }
    UNROLLED for (uint32_t shift = 0; shift < 8; shift += 4)
    {
        UNROLLED for (size_t v = 0; v < TILE_VECTORS; v++) codes[v] =
            vec_and(vec_shift_right(words[v], vec_splat(shift)), vec_splat(0x0f0f0f0f));
        dots_add_columns(tile, codes, column + shift, dots);
    }
}

QK_INLINE void int8_segment_multiply(Int8Tile tile, const WeightBlock *block, size_t segment)
{
    TileDots dots;
    UNROLLED for (size_t row = 0; row < tile.rows; row++)
        UNROLLED for (size_t v = 0; v < TILE_VECTORS; v++) dots[row][v] = vec_splat(0);
    size_t column = segment * tile.layout->segment_columns;
    const uint8_t *run = block->codes[segment], *end = run + tile.layout->segment_size;
    do {
        dots_add_run(tile, run, column, dots);
        column += 32 / tile.code_bits;
    } while ((run += RUN_SIZE) != end);
    UNROLLED for (size_t v = 0; v < TILE_VECTORS; v++)
    {
        size_t lane = tile.first_lane + v * VEC_LANES;
        Vec scale = words_load(block->scales[segment], lane);
        Vec zero_point = zero_points_load(tile.layout, block->scales[segment], lane);
        UNROLLED for (size_t row = 0; row < tile.rows; row++)
        {
            const Int8Block *input = &tile.inputs[row];
            Vec dot = tile.code_bits == 4 ? dot_of_nibbles(dots[row][v]) : dots[row][v];
            dot = vec_subtract(dot,
                               vec_multiply(zero_point, vec_splat((uint32_t)input->sums[segment])));
            float *sums = tile.sums[row] + lane;
            vec_store(sums, VEC_LANES,
                      vec_multiply_add_float(vec_multiply_float(vec_to_float(dot), scale),
                                             vec_splat_float(input->scales[segment]),
                                             vec_load(sums, VEC_LANES)));
        }
    }
}

QK_INLINE void int8_tiles_multiply(Int8Tile tile, const WeightBlock *block)
{
    for (size_t segment = 0; segment < block->segments; segment++) {
        for (tile.first_lane = 0; tile.first_lane < PANEL_ROWS;
             tile.first_lane += (size_t)TILE_VECTORS * VEC_LANES)
            int8_segment_multiply(tile, block, segment);
    }
}

QK_INLINE void int8_panel_multiply(uint32_t code_bits, const PanelProduct *product)
{
    const Layout layout = *product->layout;
    const Int8Block *inputs = product->inputs;
    BlockWalk walk = walk_start(&layout);
    for (WeightBlock block; walk_take(product, &walk, &block); inputs += product->rows) {
        size_t row = 0;
        for (; product->rows - row >= INT8_TILE_ROWS; row += INT8_TILE_ROWS)
            int8_tiles_multiply((Int8Tile){INT8_TILE_ROWS, code_bits, &layout, inputs + row, 0,
                                           product->sums + row},
                                &block);
        for (; row < product->rows; row++)
            int8_tiles_multiply(
                (Int8Tile){1, code_bits, &layout, inputs + row, 0, product->sums + row}, &block);
    }
}

static void loop_multiply_int8(const PanelProduct *product)
{
    if (product->layout->header.code_bits == 4)
        int8_panel_multiply(4, product);
    else
        int8_panel_multiply(8, product);
}

#endif
