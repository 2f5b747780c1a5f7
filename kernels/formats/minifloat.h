/* Floats with fewer exponent and mantissa bits than float32. */
#ifndef QK_FORMATS_MINIFLOAT_H
#define QK_FORMATS_MINIFLOAT_H

#include "formats/rounding.h"

/* qtorch 0.2: what rounds to less than the smallest normal value becomes that, or +0. */
QK_INLINE Vec minifloat_round_flushing(Minifloat format, Vec x, uint64_t index)
{
    Vec rounded = rounding_apply(format.rounding, bits_magnitude(x), index);
    rounded = vec_min(rounded, vec_splat(format.largest));
    /* Negative where `smallest` is 0, so that even -0 survives. */
    Vec half_smallest = vec_splat(format.smallest - (1U << FLOAT32_FRACTION_BITS));
    Vec survives = vec_less(half_smallest, rounded);
    return vec_and(survives, vec_or(vec_max(rounded, vec_splat(format.smallest)), bits_sign(x)));
}

/* qtorch 0.3: small values are moved into the lowest normal binade, rounded, and moved back. */
QK_INLINE Vec minifloat_round_gradual(Minifloat format, Vec x, uint64_t index)
{
    Vec magnitude = bits_magnitude(x);
    Vec smallest = vec_splat(format.smallest);
    Vec is_small = vec_less(magnitude, smallest);
    Vec moved = vec_select(is_small, vec_add_float(magnitude, smallest), magnitude);
    Vec rounded = rounding_apply(format.rounding, moved, index);

    /* A NaN whose whole payload was cut off must not read as infinity. */
    Vec infinity = vec_splat(FLOAT32_INFINITY);
    Vec was_nan = vec_and(vec_less(infinity, magnitude), vec_equal(rounded, infinity));
    rounded = vec_min(vec_or(rounded, was_nan), vec_splat(format.largest));

    Vec sign = bits_sign(x);
    Vec result = vec_or(rounded, sign);
    return vec_select(is_small, vec_subtract_float(result, vec_or(smallest, sign)), result);
}

#endif
