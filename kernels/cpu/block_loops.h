/* The two passes of block floating point over a tile: one finds maxima, the other rounds. */
#ifndef QK_CPU_BLOCK_LOOPS_H
#define QK_CPU_BLOCK_LOOPS_H

#include "cpu/span.h"
#include "formats/block.h"
#include "formats/ieee.h"

/* The rows of a band share the work on their columns' maxima. */
enum { BAND_ROWS = 4 };

/* A guess of a maximum is checked after each piece. Shorter runs stay in the first cache anyway. */
enum { GUESS_PIECE = 1024, GUESS_LEAST_RUN = 8 * GUESS_PIECE };

typedef enum { BLOCK_ORDINARY, BLOCK_ANY, BLOCK_IEEE } BlockRule;

QK_INLINE Span tile_row(Tile tile, size_t row)
{
    size_t start = tile.start + row * tile.stride;
    return (Span){start, start + tile.width};
}

QK_INLINE uint32_t tile_maximum(const Job *job, Tile tile)
{
    Vec maxima = vec_splat(0);
    for (size_t row = 0; row < tile.rows; row++)
        SPAN_EACH(job->input, tile_row(tile, row), maxima = vec_max(maxima, bits_magnitude(x)));
    return vec_max_of_lanes(maxima);
}

static uint32_t loop_tile_maximum(const Job *job, const Tile *tile)
{
    return tile_maximum(job, *tile);
}

/* Takes a band of `rows` off the top of `tile`, if it has that many. */
QK_INLINE bool tile_take_band(Tile *tile, size_t rows, Tile *band)
{
    if (tile->rows < rows)
        return false;
    *band = (Tile){tile->start, tile->width, rows, tile->stride};
    tile->start += rows * tile->stride;
    tile->rows -= rows;
    return true;
}

QK_INLINE void band_update_maxima(const Job *job, Tile band, float *maxima)
{
    const float *input = job->input + band.start;
    Span columns = {0, band.width};
    SPAN_EACH(maxima, columns, {
        Vec maximum = x;
        for (size_t row = 0; row < band.rows; row++) {
            Vec value = vec_load(input + row * band.stride + index, lanes);
            maximum = vec_max(maximum, bits_magnitude(value));
        }
        vec_store(maxima + index, lanes, maximum);
    });
}

static void loop_columns_update_maxima(const Job *job, const Tile *tile, float *maxima)
{
    Tile rest = *tile, band;
    while (tile_take_band(&rest, BAND_ROWS, &band))
        band_update_maxima(job, band, maxima);
    while (tile_take_band(&rest, 1, &band))
        band_update_maxima(job, band, maxima);
}

QK_INLINE Vec block_step(Block format, BlockRule rule, Vec maximum, Vec x, Vec noise)
{
    if (rule == BLOCK_ORDINARY)
        return block_round_ordinary(format, maximum, x, noise);
    if (rule == BLOCK_IEEE)
        return ieee_block_round(format, maximum, x, noise);
    return block_round(format, block_scale(maximum), x, noise);
}

/* Uses `maximum` where `maxima` is null. */
QK_INLINE void tile_round_rows(const Job *job, Tile tile, BlockRule rule, bool stochastic,
                               uint32_t maximum, const float *maxima)
{
    Block format = job->block;
    format.rounding.stochastic = stochastic;
    for (size_t row = 0; row < tile.rows; row++) {
        Span span = tile_row(tile, row);
        SPAN_ROUND(
            job, span, format.rounding,
            block_step(format, rule,
                       maxima ? vec_load(maxima + (index - span.start), lanes) : vec_splat(maximum),
                       x, noise));
    }
}

QK_INLINE void tile_round_by(const Job *job, Tile tile, BlockRule rule, uint32_t maximum,
                             const float *maxima)
{
    if (job->block.rounding.stochastic)
        tile_round_rows(job, tile, rule, true, maximum, maxima);
    else
        tile_round_rows(job, tile, rule, false, maximum, maxima);
}

static void loop_tile_round(const Job *job, const Tile *tile, uint32_t maximum)
{
    if (job->block.is_ieee)
        tile_round_by(job, *tile, BLOCK_IEEE, maximum, NULL);
    else if (block_is_ordinary(maximum))
        tile_round_by(job, *tile, BLOCK_ORDINARY, maximum, NULL);
    else
        tile_round_by(job, *tile, BLOCK_ANY, maximum, NULL);
}

QK_INLINE bool block_is_qtorch_nearest(const Job *job)
{
    return !job->block.is_ieee && !job->block.rounding.stochastic;
}

/* Rounds to nearest as if `guess` were the maximum and ordinary. Returns the span's own. */
QK_INLINE uint32_t span_round_measuring(const Job *job, Span span, uint32_t guess)
{
    Block format = job->block;
    format.rounding.stochastic = false;
    float *output = job->output;
    Vec maxima = vec_splat(0);
    SPAN_EACH(job->input, span, {
        maxima = vec_max(maxima, bits_magnitude(x));
        Vec rounded = block_round_ordinary(format, vec_splat(guess), x, vec_splat(0));
        span_store(output + index, lanes, rounded);
    });
    return vec_max_of_lanes(maxima);
}

/*
 * Spares a long block most of its second reading. Only the maximum's exponent counts, and the first
 * quarter mostly has it. So the rest is rounded as it is measured, by the maximum so far, and what
 * came before the exponent's last rise is rounded at the end. On average that is no slower even
 * where a single element decides, if it may lie anywhere. It cannot work in place.
 */
static void run_round_guessing(const Job *job, Span run)
{
    size_t quarter = (run.end - run.start) / 4;
    Tile pending = {run.start, quarter - quarter % GUESS_PIECE, 1, 0};
    uint32_t maximum = tile_maximum(job, pending);
    for (size_t start = run.start + pending.width; start < run.end; start += GUESS_PIECE) {
        Span piece = {start, run.end - start > GUESS_PIECE ? start + GUESS_PIECE : run.end};
        uint32_t found = span_round_measuring(job, piece, maximum);
        if (found > (maximum | FLOAT32_FRACTION))
            pending.width = piece.end - run.start;
        maximum = found > maximum ? found : maximum;
    }
    if (!block_is_ordinary(maximum))
        pending.width = run.end - run.start;
    loop_tile_round(job, &pending, maximum);
}

/* Measuring one block ahead gives a maximum time to arrive before it is needed. */
QK_INLINE void tiles_round(const Job *job, Tile tile, size_t count)
{
    bool is_common = block_is_qtorch_nearest(job);
    uint32_t next_maximum = tile_maximum(job, tile);
    for (Tile next = tile; count-- > 0; tile = next) {
        uint32_t maximum = next_maximum;
        next.start += tile.width;
        if (count > 0)
            next_maximum = tile_maximum(job, next);
        if (is_common && block_is_ordinary(maximum))
            tile_round_rows(job, tile, BLOCK_ORDINARY, false, maximum, NULL);
        else
            loop_tile_round(job, &(Tile){tile.start, tile.width, tile.rows, tile.stride}, maximum);
    }
}

static void loop_tiles_round(const Job *job, const Tile *first, size_t count)
{
    Tile run = {first->start, first->width, 1, 0};
    if (first->rows > 1)
        tiles_round(job, *first, count);
    else if (run.width < GUESS_LEAST_RUN || !block_is_qtorch_nearest(job) ||
             job->input == job->output)
        tiles_round(job, run, count);
    else
        for (; count-- > 0; run.start += run.width)
            run_round_guessing(job, tile_row(run, 0));
}

QK_INLINE bool columns_are_ordinary(const float *maxima, size_t width)
{
    uint32_t others = 0;
    for (size_t i = 0; i < width; i++)
        others |= !block_is_ordinary(float32_to_bits(maxima[i]));
    return !others;
}

QK_INLINE void band_round_nearest(const Job *job, Tile band, const float *maxima)
{
    Block format = job->block;
    format.rounding.stochastic = false;
    const float *input = job->input + band.start;
    float *output = job->output + band.start;
    Span columns = {0, band.width};
    SPAN_EACH(maxima, columns, {
        Vec maximum = x;
        for (size_t row = 0; row < band.rows; row++) {
            size_t at = row * band.stride + index;
            Vec value = vec_load(input + at, lanes);
            value = block_round_ordinary(format, maximum, value, vec_splat(0));
            span_store(output + at, lanes, value);
        }
    });
}

QK_INLINE void columns_round_ordinary(const Job *job, Tile tile, const float *maxima)
{
    Tile band;
    while (!job->block.rounding.stochastic && tile_take_band(&tile, BAND_ROWS, &band))
        band_round_nearest(job, band, maxima);
    tile_round_by(job, tile, BLOCK_ORDINARY, 0, maxima);
}

__attribute__((nonnull)) static void loop_columns_round(const Job *job, const Tile *tile,
                                                        const float *maxima)
{
    if (job->block.is_ieee)
        tile_round_by(job, *tile, BLOCK_IEEE, 0, maxima);
    else if (columns_are_ordinary(maxima, tile->width))
        columns_round_ordinary(job, *tile, maxima);
    else
        tile_round_by(job, *tile, BLOCK_ANY, 0, maxima);
}

#endif
