/*
 * Block floating point takes two passes: one for each block's largest magnitude, one to round.
 * A block is `outer` runs of `inner` elements. Long runs fill vectors by themselves. Short ones are
 * taken many blocks at a time, as a tile of columns with a maximum for each.
 */
#ifndef QK_CPU_BLOCK_LOOPS_H
#define QK_CPU_BLOCK_LOOPS_H

#include "cpu/span.h"
#include "formats/block.h"

enum { BLOCK_LONG_RUN = 32, BLOCK_TILE_COLUMNS = 1024 };

/* The elements of the span's blocks that have the outer index `row`. */
QK_INLINE Span block_row(BlockSpan span, size_t row)
{
    size_t first = row * span.blocks;
    return (Span){span.input, span.output, (first + span.start) * span.inner,
                  (first + span.end) * span.inner};
}

static void block_round_one(BlockSpan block, Block format)
{
    Vec maxima = vec_splat(0);
    for (size_t row = 0; row < block.outer; row++) {
        Span run = block_row(block, row);
        for (size_t i = run.start; i < run.end; i += VEC_LANES)
            maxima = vec_max(maxima, bits_magnitude(span_load(run, i)));
    }
    BlockScale scale = block_scale(vec_splat(vec_max_of_lanes(maxima)));
    for (size_t row = 0; row < block.outer; row++) {
        Span run = block_row(block, row);
        for (size_t i = run.start; i < run.end; i += VEC_LANES)
            span_store(run, i, block_round(format, scale, span_load(run, i), i));
    }
}

static void tile_find_column_maxima(BlockSpan tile, float *maxima)
{
    for (size_t row = 0; row < tile.outer; row++) {
        Span run = block_row(tile, row);
        for (size_t i = run.start; i < run.end; i += VEC_LANES) {
            float *column = maxima + (i - run.start);
            Vec so_far = row == 0 ? vec_splat(0) : vec_load(column, VEC_LANES);
            vec_store(column, VEC_LANES, vec_max(so_far, bits_magnitude(span_load(run, i))));
        }
    }
}

/* Gives each column the maximum of its whole block. */
static void tile_share_maxima(BlockSpan tile, float *maxima)
{
    for (size_t block = 0; block < tile.end - tile.start; block++) {
        float *columns = maxima + block * tile.inner;
        uint32_t maximum = 0;
        for (size_t i = 0; i < tile.inner; i++) {
            uint32_t bits = float32_to_bits(columns[i]);
            maximum = bits > maximum ? bits : maximum;
        }
        for (size_t i = 0; i < tile.inner; i++)
            columns[i] = float32_from_bits(maximum);
    }
}

static void block_round_tile(BlockSpan tile, Block format)
{
    float maxima[BLOCK_TILE_COLUMNS];
    tile_find_column_maxima(tile, maxima);
    tile_share_maxima(tile, maxima);
    for (size_t row = 0; row < tile.outer; row++) {
        Span run = block_row(tile, row);
        for (size_t i = run.start; i < run.end; i += VEC_LANES) {
            BlockScale scale = block_scale(vec_load(maxima + (i - run.start), VEC_LANES));
            span_store(run, i, block_round(format, scale, span_load(run, i), i));
        }
    }
}

static void loop_block(BlockSpan span, Block format)
{
    bool is_long = span.inner >= BLOCK_LONG_RUN;
    size_t stride = is_long ? 1 : BLOCK_TILE_COLUMNS / span.inner;
    for (BlockSpan part = span; part.start < span.end; part.start = part.end) {
        part.end = span.end - part.start < stride ? span.end : part.start + stride;
        if (is_long)
            block_round_one(part, format);
        else
            block_round_tile(part, format);
    }
}

#endif
