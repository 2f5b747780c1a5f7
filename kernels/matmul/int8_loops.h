/*
 * A panel of integers times int8 inputs, in the verbs of a simd/ header and of its dot_ header.
 * The codes are multiplied as they are stored, and the zero point's share is taken off each sum.
 */
#ifndef QK_MATMUL_INT8_LOOPS_H
#define QK_MATMUL_INT8_LOOPS_H

#include "matmul/blocks.h"

enum { INT8_TILE_ROWS = 4 };

/* Some rows of the input, and some lanes of a block. `rows` and `code_bits` are constants. */
typedef struct {
    size_t rows;
    uint32_t code_bits;
    const Layout *layout;
    const WeightBlock *block;
    const Int8Block *inputs;
    float (*sums)[PANEL_ROWS];
    size_t first_lane;
} Int8Tile;

typedef Vec TileDots[INT8_TILE_ROWS][TILE_VECTORS];

/* Adds the products of four columns, whose codes have a byte each. */
QK_INLINE void dots_add_columns(Int8Tile tile, const Vec codes[TILE_VECTORS], size_t column,
                                TileDots dots)
{
    FOR_UNROLLED (row, tile.rows) {
        uint32_t four;
        memcpy(&four, tile.inputs[row].integers + column, sizeof four);
        FOR_UNROLLED (v, TILE_VECTORS)
            dots[row][v] = tile.code_bits == 4
                               ? dot_add_nibbles(dots[row][v], codes[v], vec_splat(four))
                               : dot_add_bytes(dots[row][v], codes[v], vec_splat(four));
    }
}

QK_INLINE void dots_add_run(Int8Tile tile, const uint8_t *run, size_t column, TileDots dots)
{
    Vec words[TILE_VECTORS], codes[TILE_VECTORS];
    FOR_UNROLLED (v, TILE_VECTORS)
        words[v] = words_load(tile.block, run, tile.first_lane + v * VEC_LANES);
    if (tile.code_bits == 8) {
        dots_add_columns(tile, words, column, dots);
        return;
    }
    FOR_UNROLLED (half, 2) {
        Vec shift = vec_splat(word_shift(half * WORD_SIZE));
        FOR_UNROLLED (v, TILE_VECTORS)
            codes[v] = vec_and(vec_shift_right(words[v], shift), vec_splat(0x0f0f0f0f));
        dots_add_columns(tile, codes, column + half * WORD_SIZE, dots);
    }
}

QK_INLINE void dots_scale_into_sums(Int8Tile tile, size_t segment, const Vec scales[TILE_VECTORS],
                                    TileDots dots)
{
    FOR_UNROLLED (v, TILE_VECTORS) {
        size_t lane = tile.first_lane + v * VEC_LANES;
        Vec zero_point = zero_points_load(tile.layout, tile.block->scales[segment], lane);
        FOR_UNROLLED (row, tile.rows) {
            const Int8Block *input = &tile.inputs[row];
            Vec dot = tile.code_bits == 4 ? dot_of_nibbles(dots[row][v]) : dots[row][v];
            Vec excess = vec_multiply(zero_point, vec_splat((uint32_t)input->sums[segment]));
            Vec term = vec_multiply_float(vec_to_float(vec_subtract(dot, excess)), scales[v]);
            float *sums = tile.sums[row] + lane;
            vec_store(sums, VEC_LANES,
                      vec_multiply_add_float(term, vec_splat_float(input->scales[segment]),
                                             vec_load(sums, VEC_LANES)));
        }
    }
}

QK_INLINE void int8_segment_multiply(Int8Tile tile, size_t segment)
{
    Vec scales[TILE_VECTORS];
    FOR_UNROLLED (v, TILE_VECTORS)
        scales[v] =
            words_load(tile.block, tile.block->scales[segment], tile.first_lane + v * VEC_LANES);
    TileDots dots;
    FOR_UNROLLED (row, tile.rows)
        FOR_UNROLLED (v, TILE_VECTORS)
            dots[row][v] = vec_splat(0);
    size_t column = segment * tile.layout->segment_columns;
    const uint8_t *run = tile.block->codes[segment], *end = run + tile.layout->segment_size;
    do {
        dots_add_run(tile, run, column, dots);
        column += 32 / tile.code_bits;
    } while ((run += RUN_SIZE) != end);
    dots_scale_into_sums(tile, segment, scales, dots);
}

/* Takes as many whole tiles of `tile_rows` as `rows` has, and gives the rows that are left. */
QK_INLINE size_t int8_tiles_multiply(size_t tile_rows, size_t rows, Int8Tile *next)
{
    for (; rows >= tile_rows; rows -= tile_rows) {
        Int8Tile tile = *next;
        tile.rows = tile_rows;
        for (size_t segment = 0; segment < tile.block->segments; segment++) {
            for (tile.first_lane = 0; tile.first_lane < PANEL_ROWS; tile.first_lane += TILE_LANES)
                int8_segment_multiply(tile, segment);
        }
        next->inputs += tile_rows;
        next->sums += tile_rows;
    }
    return rows;
}

QK_INLINE void int8_panel_multiply(uint32_t code_bits, const PanelProduct *product)
{
    const Layout layout = *product->layout;
    WeightBlock block;
    Int8Tile next = {.code_bits = code_bits, &layout, &block, product->inputs};
    for (BlockWalk walk = walk_start(&layout); walk_take(product, &walk, &block);) {
        next.sums = product->sums;
        int8_tiles_multiply(1, int8_tiles_multiply(INT8_TILE_ROWS, product->rows, &next), &next);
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
