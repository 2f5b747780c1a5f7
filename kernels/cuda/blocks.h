/*
 * Block floating point, divided among threads in three ways.
 *
 * By rows, where each block is one short run: a subgroup holds it in registers, and reads it once.
 * By runs, where runs are long: a group takes a piece of one, once for the maximum and once to
 * round. By columns, for the rest, also in two passes: a thread steps by a multiple of all blocks'
 * width, so each of its four lanes stays in one block, while adjacent threads read adjacent memory.
 *
 * Maxima are taken over the bits of magnitudes, which orders them and puts NaN on top.
 */
#ifndef QK_CUDA_BLOCKS_H
#define QK_CUDA_BLOCKS_H

#include "cuda/loop.h"

/* The block of each lane of a quad. */
typedef struct {
    uint64_t lane[QUAD];
} QuadBlocks;

QK_DEVICE Quad quad_update_maxima(Quad maxima, Quad values)
{
    FOR_EACH (lane, QUAD)
        maxima.lane[lane] = vec_max(maxima.lane[lane], bits_magnitude(values.lane[lane]));
    return maxima;
}

QK_DEVICE uint32_t quad_maximum(Quad quad)
{
    return vec_max(vec_max(quad.lane[0], quad.lane[1]), vec_max(quad.lane[2], quad.lane[3]));
}

QK_DEVICE Quad range_maxima(Arrays arrays, Range range)
{
    Quad maxima = {{0, 0, 0, 0}};
    NO_UNROLL
    for (uint64_t at = range.first; at < range.end; at += 2 * range.stride) {
        Quad first = quad_load(arrays.input, range_position(range, at, arrays.aligned));
        Quad second =
            quad_load(arrays.input, range_position(range, at + range.stride, arrays.aligned));
        maxima = quad_update_maxima(quad_update_maxima(maxima, first), second);
    }
    return maxima;
}

QK_DEVICE void state_set_maximum(ThreadState *state, uint32_t maximum)
{
    FOR_EACH (lane, QUAD)
        state->scales[lane] = block_scale(maximum);
}

/* A subgroup beyond the last row gets an empty range. */
QK_DEVICE Range row_range(BlockLayout layout)
{
    uint64_t row = thread_in_grid() >> (31 - __clz((int)layout.subgroup));
    uint64_t start = row * layout.inner, member = threadIdx.x & (layout.subgroup - 1);
    Range range = {start + member * QUAD, (uint64_t)layout.subgroup * QUAD,
                   row < layout.blocks ? start + layout.inner : 0};
    return range;
}

QK_DEVICE void rows_round(Rule rule, Job job)
{
    ThreadState state = state_create(rule, job);
    Range range = row_range(job.layout);
    Operands held[ROW_QUADS];
    QuadPosition positions[ROW_QUADS];
    FOR_EACH (i, ROW_QUADS) {
        positions[i] = range_position(range, range.first + i * range.stride, job.arrays.aligned);
        held[i] = operands_load(rule, &state, positions[i]);
    }
    Quad maxima = {{0, 0, 0, 0}};
    FOR_EACH (i, ROW_QUADS)
        maxima = quad_update_maxima(maxima, held[i].values);
    state_set_maximum(&state, subgroup_maximum(quad_maximum(maxima), job.layout.subgroup, 0));
    FOR_EACH (i, ROW_QUADS) {
        if (positions[i].lanes > 0)
            operands_finish(rule, &state, positions[i], held[i]);
    }
}

QK_DEVICE Range piece_range(BlockLayout layout, uint32_t piece)
{
    uint64_t run_start = piece / layout.pieces * layout.inner;
    uint64_t offset = (uint64_t)(piece % layout.pieces) * PIECE_ELEMENTS;
    uint64_t end = offset + PIECE_ELEMENTS < layout.inner ? offset + PIECE_ELEMENTS : layout.inner;
    Range range = {run_start + offset + (uint64_t)threadIdx.x * QUAD, GROUP_ELEMENTS,
                   run_start + end};
    return range;
}

/* There are no more blocks than groups, so their number fits 32 bits. */
QK_DEVICE uint32_t *piece_maximum(BlockLayout layout, uint32_t piece)
{
    return layout.maxima + piece / layout.pieces % (uint32_t)layout.blocks;
}

QK_DEVICE void runs_find_maxima(Job job)
{
    Quad maxima = range_maxima(job.arrays, piece_range(job.layout, blockIdx.x));
    uint32_t maximum = subgroup_maximum(quad_maximum(maxima), GROUP_THREADS, 0);
    if (threadIdx.x == 0)
        atomicMax(piece_maximum(job.layout, blockIdx.x), maximum);
}

/* Starts at the far end, which the search for maxima has left in the cache. */
QK_DEVICE void runs_round(Rule rule, Job job)
{
    uint32_t piece = gridDim.x - 1 - blockIdx.x;
    uint32_t maximum = *piece_maximum(job.layout, piece);
    ThreadState state = state_create(rule, job);
    if (rule != RULE_BLOCK_SIMULATED)
        state_set_maximum(&state, maximum);
    else
        state.simulated = simulated_describe(maximum, job.word_bits);
    range_round(rule, &state, piece_range(job.layout, piece));
}

QK_DEVICE Range column_range(Job job)
{
    uint64_t first = thread_in_grid() * QUAD;
    Range range = {first, job.layout.period, first < job.layout.period ? job.arrays.count : 0};
    return range;
}

QK_DEVICE QuadBlocks blocks_of_quad(BlockLayout layout, uint64_t at)
{
    uint64_t run = at / layout.inner, block = run % layout.blocks;
    uint32_t left = (uint32_t)((run + 1) * layout.inner - at);
    QuadBlocks blocks;
    FOR_EACH (lane, QUAD) {
        blocks.lane[lane] = block;
        if (--left == 0) {
            left = (uint32_t)layout.inner;
            block = block + 1 == layout.blocks ? 0 : block + 1;
        }
    }
    return blocks;
}

/* A group's blocks follow one another, wrapping round, from `base`. Each has a slot in `slots`. */
QK_DEVICE void slots_update_maxima(uint32_t *slots, BlockLayout layout, uint64_t base, Quad maxima)
{
    QuadBlocks blocks = blocks_of_quad(layout, thread_in_grid() * QUAD);
    uint32_t pending = 0;
    FOR_EACH (lane, QUAD) {
        uint64_t block = blocks.lane[lane];
        pending = vec_max(pending, maxima.lane[lane]);
        if (lane + 1 < QUAD && blocks.lane[(lane + 1) % QUAD] == block)
            continue;
        atomicMax(&slots[block < base ? block + layout.blocks - base : block - base], pending);
        pending = 0;
    }
}

/* Gathering in shared memory first leaves one global atomic for each block that a group touches. */
QK_DEVICE void columns_find_maxima(Job job)
{
    __shared__ uint32_t slots[GROUP_ELEMENTS];
    BlockLayout layout = job.layout;
    Quad maxima = range_maxima(job.arrays, column_range(job));
    uint64_t base = (uint64_t)blockIdx.x * GROUP_ELEMENTS / layout.inner % layout.blocks;
    for (uint32_t slot = threadIdx.x; slot < GROUP_ELEMENTS; slot += GROUP_THREADS)
        slots[slot] = 0;
    __syncthreads();
    slots_update_maxima(slots, layout, base, maxima);
    __syncthreads();
    for (uint32_t slot = threadIdx.x; slot < GROUP_ELEMENTS; slot += GROUP_THREADS) {
        uint64_t block = base + slot < layout.blocks ? base + slot : base + slot - layout.blocks;
        if (slots[slot] != 0)
            atomicMax(&layout.maxima[block], slots[slot]);
    }
}

QK_DEVICE void columns_round(Rule rule, Job job)
{
    ThreadState state = state_create(rule, job);
    Range range = column_range(job);
    QuadBlocks blocks = blocks_of_quad(job.layout, range.first);
    FOR_EACH (lane, QUAD)
        state.scales[lane] = block_scale(job.layout.maxima[blocks.lane[lane]]);
    range_round(rule, &state, range);
}

#endif
