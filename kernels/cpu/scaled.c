/* Divides a matrix into strips, and takes each through the steps of its conversion. */
#include "cpu/scaled.h"

#include "simd/scalar.h"

#include "cpu/staging.h"
#include "cpu/threads.h"
#include "formats/scale.h"

#include <stdatomic.h>

typedef struct {
    StripScales scales;
    const Target *target;
    const Conversion *conversion;
    /* Rows that end with a whole group and a whole byte are joined into one. */
    size_t rows;
    size_t columns;
    size_t row_bytes;
    size_t row_groups;
    size_t group_length;
    size_t strip_groups;
    size_t task_groups; /* that a thread takes at once: they end with a whole byte, or their row */
    size_t row_tasks;
    bool has_one_scale; /* or none. Its groups are then only strips, and `scales` serves them all */
    _Atomic uint32_t positive; /* the whole tensor's extremes */
    _Atomic uint32_t negative;
} Plan;

typedef struct {
    StripExtremes extremes;
    StripScales scales;
    Stage input;
    Stage output;
    _Alignas(64) uint8_t codes[STRIP_ELEMENTS + MOST_LANES];
    const Plan *plan;
} Worker;

typedef struct {
    size_t row;
    size_t column;
} Position;

static size_t lesser(size_t a, size_t b)
{
    return a < b ? a : b;
}

static Window strip_window(const Plan *plan, Position position, Groups groups)
{
    return (Window){position.row * plan->columns + position.column, groups.count * groups.length,
                    (groups.length & (plan->target->lanes - 1)) != 0};
}

/* Leaves the extremes of elements of any count as those of the worker's first group. */
static void span_measure(Worker *worker, Span span)
{
    const Plan *plan = worker->plan;
    const Conversion *conversion = plan->conversion;
    StripExtremes *found = &worker->extremes;
    Extremes all = {0, 0};
    for (size_t first = span.start; first < span.end; first += STRIP_ELEMENTS) {
        Window window = {first, lesser(span.end - first, STRIP_ELEMENTS), false};
        const float *input =
            stage_input(plan->target, &conversion->call.input, window, &worker->input);
        plan->target->measure(&conversion->scaled, input, (Groups){1, window.count}, found);
        all.positive = vec_max(all.positive, float32_to_bits(found->positive[0]));
        all.negative = vec_max(all.negative, float32_to_bits(found->negative[0]));
    }
    found->positive[0] = float32_from_bits(all.positive);
    found->negative[0] = float32_from_bits(all.negative);
}

static void bytes_exchange(bool is_load, void *ours, const qk_tensor *tensor, Span span)
{
    size_t size = type_size(tensor->type);
    void *theirs = (char *)tensor->data + span.start * size;
    memcpy(is_load ? ours : theirs, is_load ? theirs : ours, (span.end - span.start) * size);
}

/* Brings in the scales of `groups` that are stored, or chooses them and stores those it must. */
static void scales_prepare(const Plan *plan, const StripExtremes *extremes, Span groups,
                           StripScales *scales)
{
    const Scaled *format = &plan->conversion->scaled;
    const qk_conversion *call = &plan->conversion->call;
    bool decodes = call->operation == QK_DECODE;
    if (!decodes)
        plan->target->choose_scales(format, extremes, groups.end - groups.start, scales);
    if (call->operation == QK_QUANTIZE)
        return;
    bool has_floats = format->scaling == QK_SCALING_FLOAT32;
    bytes_exchange(decodes, has_floats ? (void *)scales->stored_floats : scales->stored_bytes,
                   &call->packed.scales, groups);
    if (call->packed.zero_points.type)
        bytes_exchange(decodes, scales->stored_zero_points, &call->packed.zero_points, groups);
    if (decodes)
        plan->target->expand_scales(format, groups.end - groups.start, scales);
}

static void strip_encode(Worker *worker, Strip *strip, Window window, PackedSpan packed)
{
    const Plan *plan = worker->plan;
    const Scaled *format = &plan->conversion->scaled;
    bool is_direct = format->code_bits == 8 && !window.is_padded;
    strip->output_codes = is_direct ? packed.row + packed.first : worker->codes;
    plan->target->encode(format, &plan->conversion->codebook, strip);
    if (format->code_bits < 8)
        plan->target->pack(format, worker->codes, packed);
    else if (!is_direct)
        memcpy(packed.row + packed.first, worker->codes, packed.count);
}

static const uint8_t *codes_fetch(Worker *worker, Window window, PackedSpan packed)
{
    const Scaled *format = &worker->plan->conversion->scaled;
    if (format->code_bits < 8)
        worker->plan->target->unpack(format, packed, worker->codes);
    else if (window.is_padded)
        memcpy(worker->codes, packed.row + packed.first, packed.count);
    else
        return packed.row + packed.first;
    return worker->codes;
}

/* The worker has the groups' scales. `input` is null to decode. */
static void strip_run(Worker *worker, Position position, Groups groups, const float *input)
{
    const Plan *plan = worker->plan;
    const Conversion *conversion = plan->conversion;
    const qk_conversion *call = &conversion->call;
    Window window = strip_window(plan, position, groups);
    Strip strip = {groups, &worker->scales, .input = input, .first = window.first};
    PackedSpan packed = {call->packed.codes.data, position.column, window.count};
    if (call->operation != QK_QUANTIZE)
        packed.row += position.row * plan->row_bytes;
    if (call->operation == QK_ENCODE) {
        strip_encode(worker, &strip, window, packed);
        return;
    }
    strip.output = stage_output(&call->output, window, &worker->output);
    if (call->operation == QK_DECODE) {
        strip.input_codes = codes_fetch(worker, window, packed);
        plan->target->decode(&conversion->scaled, &conversion->codebook, &strip);
    } else {
        plan->target->quantize(&conversion->scaled, &conversion->codebook, &strip);
    }
    stage_flush(plan->target, &call->output, window, &worker->output);
}

static const float *strip_input(Worker *worker, Position position, Groups groups)
{
    const Plan *plan = worker->plan;
    const qk_conversion *call = &plan->conversion->call;
    if (call->operation == QK_DECODE)
        return NULL;
    return stage_input(plan->target, &call->input, strip_window(plan, position, groups),
                       &worker->input);
}

/* `indices` are the groups' among all scales, here and below. */
static void short_groups_run(Worker *worker, Position position, Groups groups, Span indices)
{
    const Plan *plan = worker->plan;
    const float *input = strip_input(worker, position, groups);
    if (!plan->has_one_scale) {
        if (input)
            plan->target->measure(&plan->conversion->scaled, input, groups, &worker->extremes);
        scales_prepare(plan, &worker->extremes, indices, &worker->scales);
    }
    strip_run(worker, position, groups, input);
}

static void long_group_run(Worker *worker, Position position, size_t length, Span indices)
{
    const Plan *plan = worker->plan;
    size_t first = position.row * plan->columns + position.column;
    if (plan->conversion->call.operation != QK_DECODE)
        span_measure(worker, (Span){first, first + length});
    scales_prepare(plan, &worker->extremes, indices, &worker->scales);
    for (size_t done = 0; done < length; done += STRIP_ELEMENTS) {
        Position piece = {position.row, position.column + done};
        Groups groups = {1, lesser(length - done, STRIP_ELEMENTS)};
        strip_run(worker, piece, groups, strip_input(worker, piece, groups));
    }
}

/* A row's short last group is a strip of its own. */
static void task_run(Worker *worker, size_t row, Span span)
{
    const Plan *plan = worker->plan;
    size_t whole_end = lesser(span.end, plan->columns / plan->group_length);
    for (size_t group = span.start; group < span.end;) {
        Position position = {row, group * plan->group_length};
        Groups groups = {1, plan->columns - position.column};
        if (group < whole_end)
            groups = (Groups){lesser(whole_end - group, plan->strip_groups), plan->group_length};
        size_t index = row * plan->row_groups + group;
        if (groups.length > STRIP_ELEMENTS)
            long_group_run(worker, position, groups.length, (Span){index, index + 1});
        else
            short_groups_run(worker, position, groups, (Span){index, index + groups.count});
        group += groups.count;
    }
}

static void plan_run_part(void *context, size_t part, size_t parts)
{
    const Plan *plan = context;
    Worker worker = {.plan = plan, .scales = plan->scales};
    Span tasks = qk_threads_share(plan->rows * plan->row_tasks, 1, part, parts);
    for (size_t task = tasks.start; task < tasks.end;) {
        size_t row = task / plan->row_tasks, first = task % plan->row_tasks;
        size_t count = lesser(plan->row_tasks - first, tasks.end - task);
        size_t end = lesser((first + count) * plan->task_groups, plan->row_groups);
        task_run(&worker, row, (Span){first * plan->task_groups, end});
        task += count;
    }
}

static void atomic_raise(_Atomic uint32_t *maximum, uint32_t value)
{
    uint32_t seen = atomic_load(maximum);
    while (seen < value && !atomic_compare_exchange_weak(maximum, &seen, value))
        continue;
}

static void plan_measure_part(void *context, size_t part, size_t parts)
{
    Plan *plan = context;
    Worker worker = {.plan = plan};
    span_measure(&worker,
                 qk_threads_share(plan->rows * plan->columns, STRIP_ELEMENTS, part, parts));
    atomic_raise(&plan->positive, float32_to_bits(worker.extremes.positive[0]));
    atomic_raise(&plan->negative, float32_to_bits(worker.extremes.negative[0]));
}

static void plan_prepare_one_scale(Plan *plan, uint32_t threads)
{
    if (plan->conversion->call.operation != QK_DECODE)
        qk_threads_run(threads, plan_measure_part, plan);
    StripExtremes extremes = {{float32_from_bits(plan->positive)},
                              {float32_from_bits(plan->negative)}};
    scales_prepare(plan, &extremes, (Span){0, 1}, &plan->scales);
}

static void plan_prepare_tensor_scale(Plan *plan, uint32_t threads)
{
    const Scaled *format = &plan->conversion->scaled;
    const qk_conversion *call = &plan->conversion->call;
    uint32_t *scale = &plan->scales.tensor_scale;
    *scale = format->tensor_scale;
    if (call->operation != QK_DECODE && !format->tensor_scale) {
        qk_threads_run(threads, plan_measure_part, plan);
        *scale = scale_of_tensor(format->element, plan->positive);
    }
    if (call->operation != QK_QUANTIZE)
        bytes_exchange(call->operation == QK_DECODE, scale, &call->packed.tensor_scale,
                       (Span){0, 1});
}

/* The matrix is not empty. */
static void plan_divide(Plan *plan)
{
    const Conversion *conversion = plan->conversion;
    size_t bits = conversion->call.operation == QK_QUANTIZE ? 8 : conversion->scaled.code_bits;
    uint64_t given = conversion->format.group_size;
    size_t length = plan->has_one_scale     ? STRIP_ELEMENTS
                    : given < plan->columns ? (size_t)given
                                            : plan->columns;
    if ((plan->has_one_scale || plan->columns % length == 0) && plan->columns * bits % 8 == 0) {
        plan->columns *= plan->rows;
        plan->rows = 1;
    }
    plan->row_bytes = (size_t)conversion->call.packed.codes.columns;
    plan->row_groups = (size_t)groups_count(plan->columns, length);
    plan->group_length = length;
    plan->strip_groups =
        length > STRIP_ELEMENTS ? 1 : lesser(STRIP_ELEMENTS / length, STRIP_GROUPS);
    plan->task_groups = plan->strip_groups * (length * bits % 8 == 0 ? 1 : 8);
    plan->row_tasks = (size_t)groups_count(plan->row_groups, plan->task_groups);
}

void qk_scaled_convert(const Target *target, const Conversion *conversion, uint32_t threads)
{
    qk_scaling scaling = conversion->scaled.scaling;
    Plan plan = {.target = target,
                 .conversion = conversion,
                 .rows = (size_t)conversion->rows,
                 .columns = (size_t)conversion->columns,
                 .has_one_scale = scaling == QK_SCALING_NONE ||
                                  conversion->format.group_size == QK_GROUP_TENSOR};
    size_t count = plan.rows * plan.columns;
    threads = qk_threads_worth(count, threads);
    if (scaling == QK_SCALING_NV)
        plan_prepare_tensor_scale(&plan, threads);
    else if (scaling != QK_SCALING_NONE && plan.has_one_scale)
        plan_prepare_one_scale(&plan, threads);
    if (count == 0)
        return;
    plan_divide(&plan);
    qk_threads_run(threads, plan_run_part, &plan);
}
