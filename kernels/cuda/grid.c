#include "cuda/grid.h"

/* A thread loads two quads at a time. */
void qk_grid_map(Queue *queue, Kernel kernel, Job *job)
{
    uint64_t groups = divide_up(job->arrays.count, (uint64_t)2 * GROUP_ELEMENTS);
    qk_queue_launch(queue, kernel, lesser(groups, MAP_GROUPS_EACH * queue->multiprocessors), job);
}

/* By rows and by runs, quads are counted from the start of each run. */
static void align_to_runs(Job *job)
{
    if (job->layout.inner % QUAD != 0 && job->layout.inner != job->arrays.count)
        job->arrays.aligned = false;
}

/* Up to a warp, a subgroup gives each thread one quad, so that its loads are adjacent. */
static void block_by_rows(Queue *queue, Job *job)
{
    uint64_t quads = divide_up(job->layout.inner, QUAD);
    uint32_t subgroup = 1;
    while (quads > (uint64_t)subgroup * (subgroup < WARP_THREADS ? 1 : ROW_QUADS))
        subgroup *= 2;
    job->layout.subgroup = subgroup;
    align_to_runs(job);
    uint64_t groups = divide_up(job->layout.blocks, GROUP_THREADS / subgroup);
    qk_queue_launch(queue, job->block.is_ieee ? KERNEL_ieee_block_rows : KERNEL_block_rows, groups,
                    job);
}

static void block_in_two_passes(Queue *queue, Job *job, uint64_t groups, Kernel find, Kernel apply)
{
    qk_queue_clear(queue, job->layout.maxima, job->layout.blocks);
    qk_queue_launch(queue, find, groups, job);
    qk_queue_launch(queue, apply, groups, job);
}

static void block_by_runs(Queue *queue, Job *job, Kernel apply)
{
    job->layout.pieces = (uint32_t)divide_up(job->layout.inner, PIECE_ELEMENTS);
    align_to_runs(job);
    uint64_t groups = job->arrays.count / job->layout.inner * job->layout.pieces;
    block_in_two_passes(queue, job, groups, KERNEL_block_runs_maxima, apply);
}

/* The period is a whole number of quads and of outer indices, or else it spans the array. */
static void block_by_columns(Queue *queue, Job *job)
{
    uint64_t width = job->layout.blocks * job->layout.inner;
    uint64_t unit = width;
    while (unit % QUAD != 0)
        unit += width;
    uint64_t wanted = queue->multiprocessors * COLUMN_GROUPS_EACH * GROUP_ELEMENTS;
    job->layout.period =
        lesser(divide_up(wanted, unit) * unit, divide_up(job->arrays.count, QUAD) * QUAD);
    block_in_two_passes(queue, job, divide_up(job->layout.period, GROUP_ELEMENTS),
                        KERNEL_block_columns_maxima,
                        job->block.is_ieee ? KERNEL_ieee_block_columns : KERNEL_block_columns);
}

void qk_grid_block(Queue *queue, Job *job)
{
    BlockLayout *layout = &job->layout;
    /* The runs of a lone block touch, and make one long run. */
    if (layout->blocks == 1)
        layout->inner = job->arrays.count;
    if (layout->inner > LONGEST_ROW)
        block_by_runs(queue, job, job->block.is_ieee ? KERNEL_ieee_block_runs : KERNEL_block_runs);
    else if (layout->blocks * layout->inner == job->arrays.count)
        block_by_rows(queue, job);
    else
        block_by_columns(queue, job);
}

void qk_grid_block_simulated(Queue *queue, Job *job)
{
    block_by_runs(queue, job, KERNEL_block_simulated);
}
