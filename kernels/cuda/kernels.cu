/* The entry points that job.h lists. Compile with --fmad=false and without fast math. */
#include "cuda/blocks.h"
#include "cuda/elements.h"
#include "cuda/tiles.h"

#ifdef __CUDACC__
#define KERNEL extern "C" __global__ __launch_bounds__(GROUP_THREADS) void
#else
#define KERNEL static void
#endif

QK_DEVICE void map(Rule rule, Job job)
{
    ThreadState state = state_create(rule, job);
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
    ThreadState state = state_create(RULE_TABLE_ASCENDING, job);
    if (shared_table_load(job.table, &state.shared)) {
        range_round(RULE_TABLE_ASCENDING, &state, range_by_grid(job.arrays.count));
        return;
    }
    /* The search outweighs the memory traffic, so wide loads would only add code. */
    Table table =
        table_describe(job.table.entries, job.table.hints, job.table.count, job.table.scale);
    uint64_t stride = (uint64_t)gridDim.x * GROUP_THREADS;
    for (uint64_t at = thread_in_grid(); at < job.arrays.count; at += stride) {
        Vec x = job.arrays.input[at];
        job.arrays.output[at] = table_correct(&job, x, table_round(table, x));
    }
}

KERNEL qk_gpu_block_rows(Job job)
{
    rows_round(RULE_BLOCK, job);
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
    columns_round(RULE_BLOCK, job);
}

KERNEL qk_gpu_block_simulated(Job job)
{
    runs_round(RULE_BLOCK_SIMULATED, job);
}

KERNEL qk_gpu_ieee_block_rows(Job job)
{
    rows_round(RULE_IEEE_BLOCK, job);
}

KERNEL qk_gpu_ieee_block_runs(Job job)
{
    runs_round(RULE_IEEE_BLOCK, job);
}

KERNEL qk_gpu_ieee_block_columns(Job job)
{
    columns_round(RULE_IEEE_BLOCK, job);
}

KERNEL qk_gpu_tensor_maxima(ConvertParameter given)
{
    tensor_measure(&given.job);
}

QK_DEVICE ConvertJob job_case(ConvertJob job, uint32_t mapping, bool has_one_scale)
{
    job.scaled.mapping = mapping;
    job.has_one_scale = has_one_scale;
    return job;
}

/* Each of the next four repeats what the host chose it for as constants, and so drops the rest. */
KERNEL qk_gpu_tiles_mx(ConvertParameter given)
{
    ConvertJob job = job_case(given.job, MAPPING_MULTIPLY, false);
    /* Leaves each of the four rules as it is, and shows the compiler that there is no other. */
    job.scaled.scaling = (qk_scaling)((uint32_t)(job.scaled.scaling - 1) % QK_SCALING_MX_CEIL + 1);
    job.scaled.kind = job.scaled.kind == KIND_FLOAT ? KIND_FLOAT : KIND_INTEGER;
    tiles_convert_scaled(&job, NULL, false);
}

KERNEL qk_gpu_tiles_nv(ConvertParameter given)
{
    ConvertJob job = job_case(given.job, MAPPING_MULTIPLY, false);
    job.scaled.scaling = QK_SCALING_NV;
    job.scaled.kind = KIND_FLOAT;
    tiles_convert_scaled(&job, NULL, false);
}

KERNEL qk_gpu_tiles_codebook(ConvertParameter given)
{
    ConvertJob job = job_case(given.job, MAPPING_MULTIPLY, given.job.has_one_scale);
    job.scaled.scaling = QK_SCALING_FLOAT32;
    job.scaled.kind = KIND_SHORT_CODEBOOK;
    job.scaled.code_bits = 4;
    job.scaled.rounding.stochastic = false;
    tiles_convert_scaled(&job, &given.codebook, false);
}

KERNEL qk_gpu_tiles_linear(ConvertParameter given)
{
    bool shifts = given.job.scaled.mapping == MAPPING_DIVIDE_AND_SHIFT;
    ConvertJob job = job_case(given.job, shifts ? MAPPING_DIVIDE_AND_SHIFT : MAPPING_DIVIDE,
                              given.job.has_one_scale);
    job.scaled.scaling = QK_SCALING_FLOAT32;
    job.scaled.kind = job.scaled.kind == KIND_FLOAT ? KIND_FLOAT : KIND_INTEGER;
    tiles_convert_scaled(&job, NULL, true);
}

KERNEL qk_gpu_tiles_unscaled(ConvertParameter given)
{
    tiles_convert_unscaled(&given.job);
}

KERNEL qk_gpu_tiles_decode(ConvertParameter given)
{
    tiles_decode(&given.job, &given.codebook);
}

KERNEL qk_gpu_elements_convert(ConvertParameter given)
{
    elements_convert(&given.job, &given.codebook);
}

KERNEL qk_gpu_elements_pack(ConvertParameter given)
{
    elements_pack(&given.job, &given.codebook);
}

KERNEL qk_gpu_elements_look_up(ConvertParameter given)
{
    elements_look_up(&given.job, given.entries);
}

KERNEL qk_gpu_upload(Upload upload)
{
    if (threadIdx.x < upload.count)
        upload.output[threadIdx.x] = upload.values[threadIdx.x];
}
