/* Every loop, written once. A target's file includes its simd/ header and then this one. */
#ifndef QK_CPU_LOOPS_H
#define QK_CPU_LOOPS_H

#include "cpu/block_loops.h"
#include "cpu/span.h"
#include "formats/fixed.h"
#include "formats/minifloat.h"
#include "formats/posit.h"
#include "formats/table.h"

QK_INLINE void minifloat_round_span(Span span, Minifloat format, bool stochastic)
{
    format.rounding.stochastic = stochastic;
    if (!format.subnormals) {
        for (size_t i = span.start; i < span.end; i += VEC_LANES)
            span_store(span, i, minifloat_round_flushing(format, span_load(span, i), i));
    } else if (format.largest == FLOAT32_INFINITY) {
        for (size_t i = span.start; i < span.end; i += VEC_LANES)
            span_store(span, i, minifloat_round_unbounded(format, span_load(span, i), i));
    } else {
        for (size_t i = span.start; i < span.end; i += VEC_LANES)
            span_store(span, i, minifloat_round_gradual(format, span_load(span, i), i));
    }
}

/* Passing a constant gives each kind of rounding loops of its own. */
static void loop_minifloat(Span span, Minifloat format)
{
    if (format.rounding.stochastic)
        minifloat_round_span(span, format, true);
    else
        minifloat_round_span(span, format, false);
}

QK_INLINE void fixed_store(Span span, size_t index, Fixed format, Vec rounded, uint8_t *clamped)
{
    span_store(span, index, fixed_clamp(format, rounded));
    if (clamped)
        vec_store_flags(clamped + index, span.end - index, fixed_is_outside(format, rounded));
}

static void loop_fixed(Span span, Fixed format, const float *noise, uint8_t *clamped)
{
    if (noise) {
        for (size_t i = span.start; i < span.end; i += VEC_LANES) {
            Vec draw = vec_load(noise + i, span.end - i);
            fixed_store(span, i, format, fixed_round_stochastic(format, span_load(span, i), draw),
                        clamped);
        }
    } else {
        for (size_t i = span.start; i < span.end; i += VEC_LANES)
            fixed_store(span, i, format, fixed_round_nearest(format, span_load(span, i)), clamped);
    }
}

static void loop_posit(Span span, Posit format)
{
    for (size_t i = span.start; i < span.end; i += VEC_LANES)
        span_store(span, i, posit_round(format, span_load(span, i)));
}

static void loop_activation(Span span, Posit format, qk_activation activation)
{
    for (size_t i = span.start; i < span.end; i += VEC_LANES) {
        Vec x = span_load(span, i);
        if (activation == QK_ACTIVATION_SIGMOID)
            span_store(span, i, posit_sigmoid(format, x));
        else if (activation == QK_ACTIVATION_TANH)
            span_store(span, i, posit_tanh(format, x));
        else
            span_store(span, i, posit_tanh_enhanced(format, x));
    }
}

static void loop_table(Span span, Table table)
{
    for (size_t i = span.start; i < span.end; i += VEC_LANES)
        span_store(span, i, table_round(table, span_load(span, i)));
}

#define TARGET_OF_LOOPS(target_name)                                                               \
    {                                                                                              \
        .name = (target_name), .minifloat = loop_minifloat, .fixed = loop_fixed,                   \
        .block = loop_block, .posit = loop_posit, .activation = loop_activation,                   \
        .table = loop_table,                                                                       \
    }

#endif
