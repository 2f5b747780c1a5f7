/* qk_convert. Formats without codes run the loops of qk_run, a strip at a time if they are narrow.
 */
#define QK_BUILDING
#include "qk.h"

#include "cpu/options.h"
#include "cpu/pages.h"
#include "cpu/scaled.h"
#include "cpu/staging.h"
#include "cpu/threads.h"

typedef struct {
    const Target *target;
    const qk_conversion *call;
    qk_family family;
    Loop *loop;
    Job job;
} Plan;

static void plan_choose_loop(const Unscaled *format, Plan *plan)
{
    Job *job = &plan->job;
    if (plan->family == QK_FAMILY_FLOAT) {
        plan->loop = plan->target->ieee_float;
        job->ieee_float = format->ieee_float;
    } else if (plan->family == QK_FAMILY_FIXED) {
        plan->loop = plan->target->ieee_fixed;
        job->fixed = (FixedJob){.format = format->fixed, .rounding = format->rounding};
    } else if (plan->family == QK_FAMILY_POSIT) {
        plan->loop = plan->target->posit;
        job->posit = format->posit;
    } else {
        plan->loop = plan->target->table;
        job->table.format = table_describe(format->table.entries, NULL, format->table.count, 1);
        job->table.is_ieee = true;
        qk_sorted_table_build(job->table.format, job->count, &job->table.sorted);
    }
}

static void plan_run_in_strips(const Plan *plan, Span span)
{
    Job job = plan->job;
    Stage stage;
    for (job.first = span.start; job.first < span.end; job.first += STRIP_ELEMENTS) {
        size_t rest = span.end - job.first;
        Window window = {job.first, rest < STRIP_ELEMENTS ? rest : STRIP_ELEMENTS, false};
        job.input = stage_input(plan->target, &plan->call->input, window, &stage);
        job.output = stage_output(&plan->call->output, window, &stage);
        plan->loop(&job, (Span){0, window.count});
        stage_flush(plan->target, &plan->call->output, window, &stage);
    }
}

static void plan_run_part(void *context, size_t part, size_t parts)
{
    const Plan *plan = context;
    Span span = qk_threads_share(plan->job.count, STRIP_ELEMENTS, part, parts);
    if (plan->call->input.type == QK_TYPE_FLOAT32 && plan->call->output.type == QK_TYPE_FLOAT32)
        plan->loop(&plan->job, span);
    else
        plan_run_in_strips(plan, span);
}

static void unscaled_convert(const Target *target, const Conversion *conversion, uint32_t threads)
{
    Plan plan;
    plan.target = target;
    plan.call = &conversion->call;
    plan.family = conversion->format.family;
    plan.job.input = conversion->call.input.data;
    plan.job.output = conversion->call.output.data;
    plan.job.count = (size_t)(conversion->rows * conversion->columns);
    plan.job.first = 0;
    if (plan.job.count == 0)
        return;
    plan_choose_loop(&conversion->unscaled, &plan);
    qk_threads_run(qk_threads_worth(plan.job.count, threads), plan_run_part, &plan);
}

static void tensor_advise_huge_pages(const qk_tensor *tensor)
{
    qk_pages_advise_huge(tensor->data,
                         (size_t)(tensor->rows * tensor->columns) * type_size(tensor->type));
}

qk_status qk_convert(const qk_conversion *conversion, const qk_options *options)
{
    Conversion known;
    qk_options known_options = {0};
    qk_status status = conversion_describe(conversion, &known);
    if (status == QK_OK)
        status = options_read(options, &known_options);
    if (status != QK_OK)
        return status;
    const Target *target = qk_target_find(known_options.isa);
    if (!target)
        return QK_UNSUPPORTED;
    if (known_options.flags & QK_OPTION_HUGE_PAGES)
        tensor_advise_huge_pages(known.call.operation == QK_ENCODE ? &known.call.packed.codes
                                                                   : &known.call.output);
    if (known.is_unscaled)
        unscaled_convert(target, &known, known_options.threads);
    else
        qk_scaled_convert(target, &known, known_options.threads);
    return QK_OK;
}

qk_status qk_packed_describe(const qk_format *format, uint64_t rows, uint64_t columns,
                             qk_packed *packed)
{
    Conversion conversion = {.call.operation = QK_ENCODE, .rows = rows, .columns = columns};
    qk_status status =
        packed ? conversion_describe_format(format, &conversion) : QK_INVALID_ARGUMENT;
    if (status == QK_OK)
        *packed = packed_describe(&conversion);
    return status;
}
