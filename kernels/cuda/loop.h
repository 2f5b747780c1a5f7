/* The loop of every rounding kernel. Its rule is a constant, so each kernel keeps only its own. */
#ifndef QK_CUDA_LOOP_H
#define QK_CUDA_LOOP_H

#include "cuda/arithmetic.h"
#include "cuda/shared_table.h"
#include "cuda/threads.h"
#include "formats/activation.h"
#include "formats/block.h"
#include "formats/ieee.h"
#include "formats/minifloat.h"
#include "formats/noise.h"
#include "formats/posit.h"

typedef enum {
    RULE_FLOAT_FLUSHING,
    RULE_FLOAT_GRADUAL,
    RULE_FLOAT_UNBOUNDED,
    RULE_FIXED_NEAREST,
    RULE_FIXED_STOCHASTIC,
    RULE_BLOCK,
    RULE_BLOCK_SIMULATED,
    /* The rules from here on take no noise. */
    RULE_IEEE_BLOCK, /* which draws its own */
    RULE_POSIT,
    RULE_POSIT_SIGMOID,
    RULE_POSIT_TANH,
    RULE_POSIT_TANH_ENHANCED,
    RULE_TABLE_ASCENDING,
} Rule;

/* A thread's view of its job, with what it has worked out for its rule. */
typedef struct {
    Job job;
    BlockScale scales[QUAD];
    Simulated simulated;
    SharedTable shared;
} ThreadState;

/* A quad of the input with its noise, which torch drew, as for upstream's kernels. */
typedef struct {
    Quad values;
    Quad noise;
} Operands;

QK_DEVICE ThreadState state_create(Rule rule, Job job)
{
    ThreadState state;
    state.job = job;
    if (rule == RULE_IEEE_BLOCK)
        state.job.block.rounding.key = key_load(job.block.rounding, job.seed);
    return state;
}

QK_DEVICE Vec table_correct(const Job *job, Vec x, Vec found)
{
    return job->table_is_ieee ? ieee_table_correct(x, found) : found;
}

QK_DEVICE Vec lane_round(Rule rule, const ThreadState *state, uint32_t lane, Vec x, Vec noise)
{
    const Job *job = &state->job;
    switch (rule) {
    case RULE_FLOAT_FLUSHING:
        return minifloat_round_flushing(job->minifloat, x, noise);
    case RULE_FLOAT_GRADUAL:
        return minifloat_round_gradual(job->minifloat, x, noise);
    case RULE_FLOAT_UNBOUNDED:
        return minifloat_round_unbounded(job->minifloat, x, noise);
    case RULE_FIXED_NEAREST:
        return fixed_round_away(job->fixed, x);
    case RULE_FIXED_STOCHASTIC:
        return fixed_round_stochastic(job->fixed, x, noise);
    case RULE_BLOCK:
        return block_round(job->block, state->scales[lane], x, noise);
    case RULE_BLOCK_SIMULATED:
        return simulated_round(state->simulated, x, job->arrays.noise != NULL, noise);
    case RULE_IEEE_BLOCK:
        return ieee_block_round(job->block, state->scales[lane].power, x, noise);
    case RULE_POSIT:
        return posit_round(job->posit, x);
    case RULE_POSIT_SIGMOID:
        return posit_sigmoid(job->posit, x);
    case RULE_POSIT_TANH:
        return posit_tanh(job->posit, x);
    case RULE_POSIT_TANH_ENHANCED:
        return posit_tanh_enhanced(job->posit, x);
    default:
        return table_correct(job, x, shared_table_round(state->shared, job->table, x));
    }
}

QK_DEVICE Operands operands_load(Rule rule, const ThreadState *state, QuadPosition position)
{
    Arrays arrays = state->job.arrays;
    Operands operands = {quad_load(arrays.input, position), {{0, 0, 0, 0}}};
    if (rule < RULE_IEEE_BLOCK && rule != RULE_FIXED_NEAREST && arrays.noise)
        operands.noise = quad_load(arrays.noise, position);
    return operands;
}

QK_DEVICE Quad quad_clamp(const Job *job, QuadPosition position, Quad quad)
{
    if (job->arrays.clamped) {
        uint32_t flags = 0;
        FOR_EACH (lane, QUAD)
            flags |= (fixed_is_outside(job->fixed, quad.lane[lane]) & 1) << 8 * lane;
        flags_store(job->arrays.clamped, position, flags);
    }
    FOR_EACH (lane, QUAD)
        quad.lane[lane] = fixed_clamp(job->fixed, quad.lane[lane]);
    return quad;
}

QK_DEVICE void operands_finish(Rule rule, const ThreadState *state, QuadPosition position,
                               Operands operands)
{
    Rounding rounding = state->job.block.rounding;
    if (rule == RULE_IEEE_BLOCK && rounding.stochastic) {
        FOR_EACH (lane, QUAD)
            operands.noise.lane[lane] = noise_of_element(rounding.key, position.at + lane);
    }
    Quad result;
    FOR_EACH (lane, QUAD)
        result.lane[lane] =
            lane_round(rule, state, lane, operands.values.lane[lane], operands.noise.lane[lane]);
    if (rule == RULE_FIXED_NEAREST || rule == RULE_FIXED_STOCHASTIC)
        result = quad_clamp(&state->job, position, result);
    quad_store(state->job.arrays.output, position, result);
}

/* Two loads are under way before either is needed: one a thread does not fill the memory bus. */
QK_DEVICE void range_round(Rule rule, const ThreadState *state, Range range)
{
    NO_UNROLL
    for (uint64_t at = range.first; at < range.end; at += 2 * range.stride) {
        QuadPosition here = range_position(range, at, state->job.arrays.aligned);
        QuadPosition next = range_position(range, at + range.stride, state->job.arrays.aligned);
        Operands first = operands_load(rule, state, here);
        Operands second = operands_load(rule, state, next);
        operands_finish(rule, state, here, first);
        if (next.lanes > 0)
            operands_finish(rule, state, next, second);
    }
}

#endif
