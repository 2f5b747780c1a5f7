/* Between a bfloat16, in the low half of a lane, and a float32. */
#ifndef QK_FORMATS_BFLOAT16_H
#define QK_FORMATS_BFLOAT16_H

#include "formats/rounding.h"

QK_INLINE Vec bfloat16_widen(Vec bits)
{
    return vec_shift_left(bits, vec_splat(16));
}

/* To nearest, ties to even. A NaN becomes quiet, so that it stays one when its payload is cut. */
QK_INLINE Vec bfloat16_narrow(Vec x)
{
    Vec last = vec_and(vec_shift_right(x, vec_splat(16)), vec_splat(1));
    Vec rounded = vec_add(x, vec_add(last, vec_splat(0x7fff)));
    rounded = vec_select(bits_is_nan(x), vec_or(x, vec_splat(FLOAT32_QUIET)), rounded);
    return vec_shift_right(rounded, vec_splat(16));
}

#endif
