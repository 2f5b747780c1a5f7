/* How a job is divided among kernels and groups. */
#ifndef QK_CUDA_GRID_H
#define QK_CUDA_GRID_H

#include "cuda/queue.h"

/* A terabyte of floats. Below it, no grid has 2^31 groups. */
#define MOST_ELEMENTS ((uint64_t)1 << 38)

/* A multiprocessor holds up to 8 groups at a time. Several rounds of them even out the last one. */
enum { MAP_GROUPS_EACH = 64, COLUMN_GROUPS_EACH = 16 };

static inline uint64_t divide_up(uint64_t count, uint64_t size)
{
    return (count + size - 1) / size;
}

static inline uint64_t lesser(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* A kernel that treats each element by itself. */
void qk_grid_map(Queue *queue, Kernel kernel, Job *job);

/* The job's layout has `blocks`, `inner` and `maxima`. Its arrays are not empty. */
void qk_grid_block(Queue *queue, Job *job);
void qk_grid_block_simulated(Queue *queue, Job *job);

#endif
