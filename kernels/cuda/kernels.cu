/* The entry points that job.h lists. Compile with --fmad=false and without fast math. */
#include "cuda/blocks.h"
#include "formats/describe.h"

#ifdef __CUDACC__
#define KERNEL extern "C" __global__ __launch_bounds__(GROUP_THREADS) void
#else
#define KERNEL static void
#endif

QK_DEVICE void map(Rule rule, Job job)
{
    ThreadState state;
    state.job = job;
    range_round(rule, &state, range_by_grid(job.arrays.count));
}

KERNEL qk_gpu_float_flushing(Job job)
{
    map(RULE_FLOAT_FLUSHING, job);
}

KERNEL qk_gpu_float_gradual(Job job)
{
    map(RULE_FLOAT_GRADUAL, job);
}

KERNEL qk_gpu_float_unbounded(Job job)
{
    map(RULE_FLOAT_UNBOUNDED, job);
}

KERNEL qk_gpu_fixed_nearest(Job job)
{
    map(RULE_FIXED_NEAREST, job);
}

KERNEL qk_gpu_fixed_stochastic(Job job)
{
    map(RULE_FIXED_STOCHASTIC, job);
}

/* Constants let the compiler drop what is not needed: qtorch has no wide posits. */
KERNEL qk_gpu_posit_scaled(Job job)
{
    job.posit.is_wide = false;
    map(RULE_POSIT, job);
}

/* This one has no division either. */
KERNEL qk_gpu_posit_unscaled(Job job)
{
    job.posit.is_wide = false;
    job.posit.scale = 1;
    map(RULE_POSIT, job);
}

KERNEL qk_gpu_posit_sigmoid(Job job)
{
    map(RULE_POSIT_SIGMOID, job);
}

KERNEL qk_gpu_posit_tanh(Job job)
{
    map(RULE_POSIT_TANH, job);
}

KERNEL qk_gpu_posit_tanh_enhanced(Job job)
{
    map(RULE_POSIT_TANH_ENHANCED, job);
}

KERNEL qk_gpu_table_lookup(Job job)
{
    ThreadState state;
    state.job = job;
    if (shared_table_load(job.table, &state.shared)) {
        range_round(RULE_TABLE_ASCENDING, &state, range_by_grid(job.arrays.count));
        return;
    }
    /* The search outweighs the memory traffic, so wide loads would only add code. */
    Table table =
        table_describe(job.table.entries, job.table.hints, job.table.count, job.table.scale);
    uint64_t stride = (uint64_t)gridDim.x * GROUP_THREADS;
    for (uint64_t at = thread_in_grid(); at < job.arrays.count; at += stride)
        job.arrays.output[at] = table_round(table, job.arrays.input[at]);
}

KERNEL qk_gpu_block_rows(Job job)
{
    rows_round(job);
}

KERNEL qk_gpu_block_runs_maxima(Job job)
{
    runs_find_maxima(job);
}

KERNEL qk_gpu_block_runs(Job job)
{
    runs_round(RULE_BLOCK, job);
}

KERNEL qk_gpu_block_columns_maxima(Job job)
{
    columns_find_maxima(job);
}

KERNEL qk_gpu_block_columns(Job job)
{
    columns_round(job);
}

KERNEL qk_gpu_block_simulated(Job job)
{
    runs_round(RULE_BLOCK_SIMULATED, job);
}

KERNEL qk_gpu_upload(Upload upload)
{
    if (threadIdx.x < upload.count)
        upload.output[threadIdx.x] = upload.values[threadIdx.x];
}
