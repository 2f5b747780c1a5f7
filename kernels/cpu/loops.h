/*
 * Every loop, written once. A target's file includes its simd/ header and then this one.
 *
 * A loop copies its format, which its stores could otherwise alias. Passing a constant to an inline
 * function gives each case a loop of its own.
 */
#ifndef QK_CPU_LOOPS_H
#define QK_CPU_LOOPS_H

#include "cpu/block_loops.h"
#include "cpu/narrow_loops.h"
#include "cpu/pack_loops.h"
#include "cpu/scale_loops.h"
#include "cpu/scaled_loops.h"
#include "cpu/span.h"
#include "cpu/table_loops.h"
#include "formats/activation.h"
#include "formats/fixed.h"
#include "formats/ieee.h"
#include "formats/minifloat.h"
#include "formats/posit.h"

QK_INLINE void minifloat_round_span(const Job *job, Span span, bool stochastic)
{
    Minifloat format = job->minifloat;
    format.rounding.stochastic = stochastic;
    if (!format.subnormals)
        SPAN_ROUND(job, span, format.rounding, minifloat_round_flushing(format, x, noise));
    else if (format.largest == FLOAT32_INFINITY)
        SPAN_ROUND(job, span, format.rounding, minifloat_round_unbounded(format, x, noise));
    else
        SPAN_ROUND(job, span, format.rounding, minifloat_round_gradual(format, x, noise));
}

static void loop_minifloat(const Job *job, Span span)
{
    if (job->minifloat.rounding.stochastic)
        minifloat_round_span(job, span, true);
    else
        minifloat_round_span(job, span, false);
}

QK_INLINE void ieee_float_round_span(const Job *job, Span span, bool stochastic)
{
    IeeeFloat format = job->ieee_float;
    format.rounding.stochastic = stochastic;
    /* Each branch knows the flag, and so has no test in its loop. */
    if (format.unsigned_zero) // NOLINT(bugprone-branch-clone)
        SPAN_ROUND(job, span, format.rounding, ieee_float_round(format, x, noise));
    else
        SPAN_ROUND(job, span, format.rounding, ieee_float_round(format, x, noise));
}

static void loop_ieee_float(const Job *job, Span span)
{
    if (job->ieee_float.rounding.stochastic)
        ieee_float_round_span(job, span, true);
    else
        ieee_float_round_span(job, span, false);
}

QK_INLINE Vec fixed_step(FixedJob fixed, bool stochastic, bool masked, Vec x, size_t index,
                         size_t lanes)
{
    Vec rounded =
        stochastic ? fixed_round_stochastic(fixed.format, x, vec_load(fixed.noise + index, lanes))
                   : fixed_round_nearest(fixed.format, x);
    Vec result = fixed_clamp(fixed.format, rounded);
    if (masked) {
        span_prefetch(fixed.clamped + index);
        vec_store_flags(fixed.clamped + index, lanes, result, rounded);
    }
    return result;
}

static void loop_fixed(const Job *job, Span span)
{
    FixedJob fixed = job->fixed;
    if (fixed.noise)
        SPAN_MAP(job, span, fixed_step(fixed, true, fixed.clamped != NULL, x, index, lanes));
    else if (fixed.clamped)
        SPAN_MAP(job, span, fixed_step(fixed, false, true, x, index, lanes));
    else
        SPAN_MAP(job, span, fixed_step(fixed, false, false, x, index, lanes));
}

QK_INLINE void ieee_fixed_round_span(const Job *job, Span span, bool stochastic)
{
    FixedJob fixed = job->fixed;
    fixed.rounding.stochastic = stochastic;
    SPAN_ROUND(job, span, fixed.rounding, ieee_fixed_round(fixed.format, fixed.rounding, x, noise));
}

static void loop_ieee_fixed(const Job *job, Span span)
{
    if (job->fixed.rounding.stochastic)
        ieee_fixed_round_span(job, span, true);
    else
        ieee_fixed_round_span(job, span, false);
}

QK_INLINE void posit_round_span(const Job *job, Span span, bool is_wide)
{
    Posit format = job->posit;
    format.is_wide = is_wide;
    if (format.scale == 1 && !is_wide)
        SPAN_MAP(job, span, posit_round_unscaled(format, x));
    else
        SPAN_MAP(job, span, posit_round(format, x));
}

static void loop_posit(const Job *job, Span span)
{
    if (job->posit.is_wide)
        posit_round_span(job, span, true);
    else
        posit_round_span(job, span, false);
}

static void loop_activation(const Job *job, Span span)
{
    Posit format = job->activation.format;
    if (job->activation.kind == QK_ACTIVATION_SIGMOID)
        SPAN_MAP(job, span, posit_sigmoid(format, x));
    else if (job->activation.kind == QK_ACTIVATION_TANH)
        SPAN_MAP(job, span, posit_tanh(format, x));
    else
        SPAN_MAP(job, span, posit_tanh_enhanced(format, x));
}

#define TARGET_OF_LOOPS(target_name)                                                               \
    {                                                                                              \
        .name = (target_name), .lanes = VEC_LANES, .minifloat = loop_minifloat,                    \
        .ieee_float = loop_ieee_float, .fixed = loop_fixed, .ieee_fixed = loop_ieee_fixed,         \
        .posit = loop_posit, .activation = loop_activation, .table = loop_table,                   \
        .tile_maximum = loop_tile_maximum, .tile_round = loop_tile_round,                          \
        .tiles_round = loop_tiles_round, .columns_update_maxima = loop_columns_update_maxima,      \
        .columns_round = loop_columns_round, .widen = loop_widen, .narrow = loop_narrow,           \
        .measure = loop_measure, .choose_scales = loop_choose_scales,                              \
        .expand_scales = loop_expand_scales, .quantize = loop_quantize, .encode = loop_encode,     \
        .decode = loop_decode, .pack = loop_pack, .unpack = loop_unpack,                           \
    }

#endif
