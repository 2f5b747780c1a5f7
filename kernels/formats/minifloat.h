/* Floats with fewer exponent and mantissa bits than float32. */
#ifndef QK_FORMATS_MINIFLOAT_H
#define QK_FORMATS_MINIFLOAT_H

#include "formats/rounding.h"

/* qtorch 0.2: what rounds to less than the smallest normal value becomes that, or +0. */
QK_INLINE Vec minifloat_round_flushing(Minifloat format, Vec x, Vec noise)
{
    Vec rounded = rounding_apply(format.rounding, bits_magnitude(x), noise);
    rounded = vec_min(rounded, vec_splat(format.largest));
    /* Negative where `smallest` is 0, so that even -0 survives. */
    Vec half_smallest = vec_splat(format.smallest - (1U << FLOAT32_FRACTION_BITS));
    Vec survives = vec_less(half_smallest, rounded);
    return vec_and(survives, vec_or(vec_max(rounded, vec_splat(format.smallest)), bits_sign(x)));
}

/* qtorch 0.3: small values are moved into the lowest normal binade, rounded, and moved back. */
QK_INLINE Vec minifloat_round_gradual(Minifloat format, Vec x, Vec noise)
{
    Vec smallest = vec_splat(format.smallest);
    Vec shift = vec_and(vec_less(bits_magnitude(x), smallest), vec_with_sign(smallest, x));
    Vec moved = vec_add_float(bits_limit(x, format.largest), shift);
    /* Subtracting with the sign in place makes every zero positive. */
    return vec_subtract_float(rounding_apply(format.rounding, moved, noise), shift);
}

/* qtorch 0.3 with float32's own exponents, where NaN stays NaN and its payload is rounded. */
QK_INLINE Vec minifloat_round_unbounded(Minifloat format, Vec x, Vec noise)
{
    Vec infinity = vec_splat(FLOAT32_INFINITY);
    Vec magnitude = bits_magnitude(x);
    Vec nan = rounding_apply(format.rounding, magnitude, noise);
    nan = vec_min(nan, vec_splat(FLOAT32_MAGNITUDE));
    nan = vec_or(nan, vec_and(vec_equal(nan, infinity), vec_splat(FLOAT32_QUIET)));
    return vec_select(vec_less(infinity, magnitude), vec_or(nan, bits_sign(x)),
                      minifloat_round_gradual(format, x, noise));
}

#endif
