/* qk_run: checks a call, describes its format, and hands the loop to the threads. */
#define QK_BUILDING
#include "qk.h"

#include "cpu/blocks.h"
#include "cpu/options.h"
#include "cpu/pages.h"
#include "cpu/threads.h"
#include "formats/describe_ieee.h"

#define MOST_ELEMENTS ((uint64_t)PTRDIFF_MAX / sizeof(float))

/* Threads then share no cache line of an aligned output, or of its mask. */
enum { SHARE_UNIT = 64 };

typedef struct {
    const Target *target;
    Loop *loop; /* null for blocks */
    Job job;
} Plan;

static bool array_is_valid(const float *array, uint64_t count)
{
    return count == 0 || (array && count <= MOST_ELEMENTS);
}

static qk_status format_status(bool is_valid)
{
    return is_valid ? QK_OK : QK_INVALID_FORMAT;
}

static qk_status plan_minifloat(const qk_call *call, Plan *plan)
{
    plan->loop = plan->target->minifloat;
    return format_status(minifloat_describe(call->exponent_bits, call->fraction_bits, call->dialect,
                                            call_seed(call), &plan->job.minifloat));
}

static qk_status plan_ieee_float(const qk_call *call, Plan *plan)
{
    plan->loop = plan->target->ieee_float;
    return format_status(ieee_float_describe(call->exponent_bits, call->fraction_bits, call->flags,
                                             call_seed(call), &plan->job.ieee_float));
}

static qk_status plan_fixed(const qk_call *call, Plan *plan)
{
    bool stochastic = call->flags & QK_STOCHASTIC;
    if (stochastic && !array_is_valid(call->noise, call->count))
        return QK_INVALID_ARGUMENT;
    plan->loop = plan->target->fixed;
    FixedJob *fixed = &plan->job.fixed;
    *fixed = (FixedJob){.noise = stochastic ? call->noise : NULL, .clamped = call->clamped};
    return format_status(
        fixed_describe(call->word_bits, call->fraction_bits, call->flags, &fixed->format));
}

static qk_status plan_ieee_fixed(const qk_call *call, Plan *plan)
{
    if (call->noise || call->clamped || !(call->flags & QK_FIXED_CLAMP))
        return QK_UNSUPPORTED;
    plan->loop = plan->target->ieee_fixed;
    FixedJob *fixed = &plan->job.fixed;
    *fixed = (FixedJob){.rounding = rounding_describe(0, call_seed(call))};
    return format_status(
        ieee_fixed_describe(call->word_bits, call->fraction_bits, call->flags, &fixed->format));
}

static qk_status plan_block(const qk_call *call, Plan *plan)
{
    if (!call_has_whole_blocks(call))
        return QK_INVALID_ARGUMENT;
    plan->loop = NULL;
    return format_status(
        call->dialect == QK_DIALECT_IEEE
            ? ieee_block_describe(call->word_bits, call_seed(call), &plan->job.block)
            : block_describe(call->word_bits, call_seed(call), &plan->job.block));
}

static qk_status plan_posit(const qk_call *call, Plan *plan)
{
    plan->loop = plan->target->posit;
    return format_status(
        posit_describe(call->word_bits, call->exponent_bits, (float)call->scale, &plan->job.posit));
}

static qk_status plan_ieee_posit(const qk_call *call, Plan *plan)
{
    plan->loop = plan->target->posit;
    return format_status(ieee_posit_describe(call->word_bits, call->exponent_bits,
                                             (float)call->scale, &plan->job.posit));
}

static qk_status plan_activation(const qk_call *call, Plan *plan)
{
    if (call->activation < QK_ACTIVATION_SIGMOID || call->activation > QK_ACTIVATION_TANH_ENHANCED)
        return QK_UNSUPPORTED;
    plan->loop = plan->target->activation;
    plan->job.activation.kind = call->activation;
    return format_status(posit_describe(call->word_bits, 0, 1, &plan->job.activation.format));
}

static qk_status plan_table(const qk_call *call, Plan *plan)
{
    if (!array_is_valid(call->entries, call->entry_count))
        return QK_INVALID_ARGUMENT;
    plan->loop = plan->target->table;
    TableJob *table = &plan->job.table;
    table->format =
        table_describe(call->entries, call->hints, call->entry_count, (float)call->scale);
    table->is_ieee = call->dialect == QK_DIALECT_IEEE;
    qk_sorted_table_build(table->format, call->count, &table->sorted);
    return QK_OK;
}

typedef struct {
    qk_status (*plan)(const qk_call *call, Plan *plan);
    uint32_t flags; /* those that it knows */
} Planner;

enum {
    FIXED_FLAGS = QK_STOCHASTIC | QK_FIXED_CLAMP | QK_FIXED_SYMMETRIC,
    IEEE_FLOAT_FLAGS = QK_STOCHASTIC | QK_FLOAT_SATURATE | QK_FLOAT_ONE_NAN | QK_FLOAT_ALL_FINITE,
};

static const struct {
    Planner qtorch;
    Planner ieee;
} families[] = {
    [QK_FAMILY_FLOAT] = {{plan_minifloat, QK_STOCHASTIC}, {plan_ieee_float, IEEE_FLOAT_FLAGS}},
    [QK_FAMILY_FIXED] = {{plan_fixed, FIXED_FLAGS}, {plan_ieee_fixed, FIXED_FLAGS}},
    [QK_FAMILY_BLOCK] = {{plan_block, QK_STOCHASTIC}, {plan_block, QK_STOCHASTIC}},
    [QK_FAMILY_POSIT] = {{plan_posit, 0}, {plan_ieee_posit, 0}},
    [QK_FAMILY_ACTIVATION] = {{plan_activation, 0}, {NULL, 0}},
    [QK_FAMILY_TABLE] = {{plan_table, 0}, {plan_table, 0}},
};

static const Planner *planner_find(const qk_call *call)
{
    if (call->family < QK_FAMILY_FLOAT || call->family > QK_FAMILY_TABLE)
        return NULL;
    if (call->dialect == QK_DIALECT_QTORCH_0_2 || call->dialect == QK_DIALECT_QTORCH_0_3)
        return &families[call->family].qtorch;
    return call->dialect == QK_DIALECT_IEEE ? &families[call->family].ieee : NULL;
}

static qk_status plan_make(const qk_call *call, qk_isa isa, Plan *plan)
{
    if (!array_is_valid(call->input, call->count) || !array_is_valid(call->output, call->count))
        return QK_INVALID_ARGUMENT;
    const Planner *planner = planner_find(call);
    plan->target = qk_target_find(isa);
    if (!plan->target || !planner || !planner->plan || (call->flags & ~planner->flags))
        return QK_UNSUPPORTED;
    plan->job.input = call->input;
    plan->job.output = call->output;
    plan->job.count = (size_t)call->count;
    plan->job.first = 0;
    return planner->plan(call, plan);
}

static void plan_run_part(void *context, size_t part, size_t parts)
{
    const Plan *plan = context;
    plan->loop(&plan->job, qk_threads_share(plan->job.count, SHARE_UNIT, part, parts));
}

static qk_status call_run(const qk_call *call, qk_options options)
{
    Plan plan;
    qk_status status = plan_make(call, options.isa, &plan);
    if (status != QK_OK || call->count == 0)
        return status;
    if (options.flags & QK_OPTION_HUGE_PAGES)
        qk_pages_advise_huge(plan.job.output, plan.job.count * sizeof(float));
    if (plan.loop)
        qk_threads_run(qk_threads_worth(plan.job.count, options.threads), plan_run_part, &plan);
    else
        qk_blocks_round(plan.target, &plan.job, (size_t)call->blocks, (size_t)call->inner,
                        options.threads);
    return QK_OK;
}

qk_status qk_run(const qk_call *call, const qk_options *options)
{
    qk_call known_call = {0};
    qk_options known_options = {0};
    qk_status status = versioned_read(call, sizeof known_call, &known_call, sizeof known_call);
    if (status == QK_OK)
        status = options_read(options, &known_options);
    return status == QK_OK ? call_run(&known_call, known_options) : status;
}
