/* Between arrays of bfloat16 or float16 and of float32. */
#ifndef QK_CPU_NARROW_LOOPS_H
#define QK_CPU_NARROW_LOOPS_H

#include "cpu/target.h"
#include "formats/bfloat16.h"

QK_INLINE Vec narrow_load(qk_type type, const uint16_t *source)
{
    return type == QK_TYPE_FLOAT16 ? vec_load_float16(source)
                                   : bfloat16_widen(vec_load_halves(source));
}

QK_INLINE void narrow_store(qk_type type, uint16_t *target, Vec value)
{
    if (type == QK_TYPE_FLOAT16)
        vec_store_float16(target, value);
    else
        vec_store_halves(target, bfloat16_narrow(value));
}

QK_INLINE void array_widen(qk_type type, const uint16_t *source, float *target, size_t count)
{
    size_t tail = count % VEC_LANES, end = count - tail;
    for (size_t i = 0; i != end; i += VEC_LANES)
        vec_store(target + i, VEC_LANES, narrow_load(type, source + i));
    if (tail) {
        uint16_t last[VEC_LANES] = {0};
        memcpy(last, source + end, tail * sizeof *last);
        vec_store(target + end, tail, narrow_load(type, last));
    }
}

QK_INLINE void array_narrow(qk_type type, const float *source, uint16_t *target, size_t count)
{
    size_t tail = count % VEC_LANES, end = count - tail;
    for (size_t i = 0; i != end; i += VEC_LANES)
        narrow_store(type, target + i, vec_load(source + i, VEC_LANES));
    if (tail) {
        uint16_t last[VEC_LANES];
        narrow_store(type, last, vec_load(source + end, tail));
        memcpy(target + end, last, tail * sizeof *last);
    }
}

static void loop_widen(qk_type type, const uint16_t *source, float *target, size_t count)
{
    if (type == QK_TYPE_FLOAT16)
        array_widen(QK_TYPE_FLOAT16, source, target, count);
    else
        array_widen(QK_TYPE_BFLOAT16, source, target, count);
}

static void loop_narrow(qk_type type, const float *source, uint16_t *target, size_t count)
{
    if (type == QK_TYPE_FLOAT16)
        array_narrow(QK_TYPE_FLOAT16, source, target, count);
    else
        array_narrow(QK_TYPE_BFLOAT16, source, target, count);
}

#endif
