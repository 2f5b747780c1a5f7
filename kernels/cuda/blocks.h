/*
 * Block floating point, divided among threads in three ways.
 *
 * By rows, where each block is one short run: a team holds it in registers, and reads it once.
 * By runs, where runs are long: a group takes a piece of one, once for the maximum and once to
 * round. By columns, for the rest, also in two passes: a thread steps by a multiple of all blocks'
 * width, so each of its four lanes stays in one block, while adjacent threads read adjacent memory.
 *
 * Maxima are taken over the bits of magnitudes, which orders them and puts NaN on top.
 */
#ifndef QK_CUDA_BLOCKS_H
#define QK_CUDA_BLOCKS_H

#include "cuda/sweep.h"

/* The block of each lane of a quad. */
typedef struct {
    uint64_t lane[QUAD];
} QuadBlocks;

QK_DEVICE Quad quad_raise(Quad maxima, Quad values)
{
    FOR_EACH (lane, QUAD)
        maxima.lane[lane] = vec_max(maxima.lane[lane], bits_magnitude(values.lane[lane]));
    return maxima;
}

QK_DEVICE uint32_t quad_maximum(Quad quad)
{
    return vec_max(vec_max(quad.lane[0], quad.lane[1]), vec_max(quad.lane[2], quad.lane[3]));
}

QK_DEVICE Quad walk_maxima(Arrays arrays, Walk walk)
{
    Quad maxima = {{0, 0, 0, 0}};
    NO_UNROLL
    for (uint64_t at = walk.first; at < walk.end; at += 2 * walk.stride) {
        Quad first = quad_load(arrays.input, walk_place(walk, at, arrays.aligned));
        Quad second = quad_load(arrays.input, walk_place(walk, at + walk.stride, arrays.aligned));
        maxima = quad_raise(quad_raise(maxima, first), second);
    }
    return maxima;
}

QK_DEVICE void work_set_maximum(Work *work, uint32_t maximum)
{
    FOR_EACH (lane, QUAD)
        work->scales[lane] = block_scale(maximum);
}

/* A team beyond the last row gets an empty walk. */
QK_DEVICE Walk row_walk(BlockLayout layout)
{
    uint64_t row = thread_in_grid() >> (31 - __clz((int)layout.team));
    uint64_t start = row * layout.inner, member = threadIdx.x & (layout.team - 1);
    Walk walk = {start + member * QUAD, (uint64_t)layout.team * QUAD,
                 row < layout.blocks ? start + layout.inner : 0};
    return walk;
}

QK_DEVICE void rows_round(Job job)
{
    Work work;
    work.job = job;
    Walk walk = row_walk(job.layout);
    Operands held[ROW_QUADS];
    Place places[ROW_QUADS];
    FOR_EACH (i, ROW_QUADS) {
        places[i] = walk_place(walk, walk.first + i * walk.stride, job.arrays.aligned);
        held[i] = operands_load(RULE_BLOCK, &work, places[i]);
    }
    Quad maxima = {{0, 0, 0, 0}};
    FOR_EACH (i, ROW_QUADS)
        maxima = quad_raise(maxima, held[i].values);
    work_set_maximum(&work, team_maximum(quad_maximum(maxima), job.layout.team));
    FOR_EACH (i, ROW_QUADS) {
        if (places[i].lanes > 0)
            operands_finish(RULE_BLOCK, &work, places[i], held[i]);
    }
}

QK_DEVICE Walk piece_walk(BlockLayout layout, uint32_t piece)
{
    uint64_t run_start = piece / layout.pieces * layout.inner;
    uint64_t offset = (uint64_t)(piece % layout.pieces) * PIECE_ELEMENTS;
    uint64_t end = offset + PIECE_ELEMENTS < layout.inner ? offset + PIECE_ELEMENTS : layout.inner;
    Walk walk = {run_start + offset + (uint64_t)threadIdx.x * QUAD, GROUP_ELEMENTS,
                 run_start + end};
    return walk;
}

/* There are no more blocks than groups, so their number fits 32 bits. */
QK_DEVICE uint32_t *piece_maximum(BlockLayout layout, uint32_t piece)
{
    return layout.maxima + piece / layout.pieces % (uint32_t)layout.blocks;
}

QK_DEVICE void runs_find_maxima(Job job)
{
    Quad maxima = walk_maxima(job.arrays, piece_walk(job.layout, blockIdx.x));
    uint32_t maximum = team_maximum(quad_maximum(maxima), GROUP_THREADS);
    if (threadIdx.x == 0)
        atomicMax(piece_maximum(job.layout, blockIdx.x), maximum);
}

/* Starts at the far end, which the search for maxima has left in the cache. */
QK_DEVICE void runs_round(Rule rule, Job job)
{
    uint32_t piece = gridDim.x - 1 - blockIdx.x;
    uint32_t maximum = *piece_maximum(job.layout, piece);
    Work work;
    work.job = job;
    if (rule == RULE_BLOCK)
        work_set_maximum(&work, maximum);
    else
        work.simulated = simulated_describe(maximum, job.word_bits);
    sweep(rule, &work, piece_walk(job.layout, piece));
}

QK_DEVICE Walk column_walk(Job job)
{
    uint64_t first = thread_in_grid() * QUAD;
    Walk walk = {first, job.layout.period, first < job.layout.period ? job.arrays.count : 0};
    return walk;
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
QK_DEVICE void slots_raise(uint32_t *slots, BlockLayout layout, uint64_t base, Quad maxima)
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
    Quad maxima = walk_maxima(job.arrays, column_walk(job));
    uint64_t base = (uint64_t)blockIdx.x * GROUP_ELEMENTS / layout.inner % layout.blocks;
    for (uint32_t slot = threadIdx.x; slot < GROUP_ELEMENTS; slot += GROUP_THREADS)
        slots[slot] = 0;
    __syncthreads();
    slots_raise(slots, layout, base, maxima);
    __syncthreads();
    for (uint32_t slot = threadIdx.x; slot < GROUP_ELEMENTS; slot += GROUP_THREADS) {
        uint64_t block = base + slot < layout.blocks ? base + slot : base + slot - layout.blocks;
        if (slots[slot] != 0)
            atomicMax(&layout.maxima[block], slots[slot]);
    }
}

QK_DEVICE void columns_round(Job job)
{
    Work work;
    work.job = job;
    Walk walk = column_walk(job);
    QuadBlocks blocks = blocks_of_quad(job.layout, walk.first);
    FOR_EACH (lane, QUAD)
        work.scales[lane] = block_scale(job.layout.maxima[blocks.lane[lane]]);
    sweep(RULE_BLOCK, &work, walk);
}

#endif
