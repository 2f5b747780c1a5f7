/* From a strip's elements to its groups' scales, with a group in each lane. */
#ifndef QK_CPU_SCALE_LOOPS_H
#define QK_CPU_SCALE_LOOPS_H

#include "cpu/target.h"
#include "formats/scale.h"

/* By their bits, positive floats are in order as signed integers, and negative ones as unsigned. */
QK_INLINE Extremes extremes_include(bool by_sign, Extremes extremes, Vec x)
{
    if (by_sign)
        return (Extremes){vec_max_signed(extremes.positive, x), vec_max(extremes.negative, x)};
    return (Extremes){vec_max(extremes.positive, bits_magnitude(x)), extremes.negative};
}

/* Each lane has its own, and `negative` still has its sign. */
QK_INLINE Extremes group_measure(bool by_sign, const float *input, size_t length)
{
    Extremes extremes = {vec_splat(0), vec_splat(FLOAT32_SIGN)};
    size_t tail = length % VEC_LANES, end = length - tail;
    for (size_t i = 0; i != end; i += VEC_LANES)
        extremes = extremes_include(by_sign, extremes, vec_load(input + i, VEC_LANES));
    return tail ? extremes_include(by_sign, extremes, vec_load(input + end, tail)) : extremes;
}

QK_INLINE void groups_measure(bool by_sign, const float *input, Groups groups, StripExtremes *found)
{
    for (size_t first = 0; first < groups.count; first += VEC_LANES) {
        Vec positive[VEC_LANES], negative[VEC_LANES];
#pragma GCC unroll 16
        for (size_t i = 0; i < VEC_LANES; i++) {
            Extremes extremes = {vec_splat(0), vec_splat(FLOAT32_SIGN)};
            if (first + i < groups.count)
                extremes =
                    group_measure(by_sign, input + (first + i) * groups.length, groups.length);
            positive[i] = extremes.positive;
            negative[i] = extremes.negative;
        }
        vec_store(found->positive + first, VEC_LANES, vec_max_of_each(positive));
        vec_store(found->negative + first, VEC_LANES,
                  by_sign ? bits_magnitude(vec_max_of_each(negative)) : vec_splat(0));
    }
}

/* The usual lengths are constants, so that their loops unroll. */
QK_INLINE void strip_measure(bool by_sign, const float *input, Groups groups, StripExtremes *found)
{
    if (groups.length == 16)
        groups_measure(by_sign, input, (Groups){groups.count, 16}, found);
    else if (groups.length == 32)
        groups_measure(by_sign, input, (Groups){groups.count, 32}, found);
    else
        groups_measure(by_sign, input, groups, found);
}

static void loop_measure(const Scaled *format, const float *input, Groups groups,
                         StripExtremes *found)
{
    if (format->mapping == MAPPING_DIVIDE_AND_SHIFT)
        strip_measure(true, input, groups, found);
    else
        strip_measure(false, input, groups, found);
}

QK_INLINE void scales_keep(StripScales *scales, size_t first, GroupScale group)
{
    vec_store(scales->factor + first, VEC_LANES, group.factor);
    vec_store(scales->scale + first, VEC_LANES, group.scale);
    vec_store(scales->zero + first, VEC_LANES, group.zero);
}

static void loop_choose_scales(const Scaled *given, const StripExtremes *extremes, size_t count,
                               StripScales *scales)
{
    const Scaled format = *given;
    Vec tensor_scale = vec_splat(scales->tensor_scale);
    Vec greatest = vec_splat(0);
    for (size_t i = 0; i < count; i += VEC_LANES) {
        Extremes found = {vec_load(extremes->positive + i, VEC_LANES),
                          vec_load(extremes->negative + i, VEC_LANES)};
        StoredScale stored = scale_choose(&format, tensor_scale, found);
        if (format.scaling == QK_SCALING_FLOAT32)
            vec_store(scales->stored_floats + i, VEC_LANES, stored.scale);
        else
            vec_store_bytes(scales->stored_bytes + i, stored.scale);
        if (format.mapping == MAPPING_DIVIDE_AND_SHIFT)
            vec_store_bytes(scales->stored_zero_points + i, stored.zero_point);
        GroupScale group = scale_expand(&format, tensor_scale, stored);
        scales_keep(scales, i, group);
        greatest = vec_max(greatest, group.scale);
    }
    scales->has_nan = vec_any(bits_is_nan(greatest));
}

static void loop_expand_scales(const Scaled *given, size_t count, StripScales *scales)
{
    const Scaled format = *given;
    Vec tensor_scale = vec_splat(scales->tensor_scale);
    for (size_t i = 0; i < count; i += VEC_LANES) {
        StoredScale stored = {format.scaling == QK_SCALING_FLOAT32
                                  ? vec_load(scales->stored_floats + i, VEC_LANES)
                                  : vec_load_bytes(scales->stored_bytes + i),
                              vec_load_bytes(scales->stored_zero_points + i)};
        GroupScale group = scale_expand(&format, tensor_scale, stored);
        group.factor = vec_splat(0); /* decoding has no use for it */
        scales_keep(scales, i, group);
    }
}

#endif
