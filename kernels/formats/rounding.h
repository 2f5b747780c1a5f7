/* Shortens a float32's fraction: add an increment below the kept bits, then cut. */
#ifndef QK_FORMATS_ROUNDING_H
#define QK_FORMATS_ROUNDING_H

#include "formats/float32.h"
#include "formats/parameters.h"

QK_INLINE Vec bits_magnitude(Vec x)
{
    return vec_and(x, vec_splat(FLOAT32_MAGNITUDE));
}

QK_INLINE Vec bits_sign(Vec x)
{
    return vec_and(x, vec_splat(FLOAT32_SIGN));
}

QK_INLINE Vec bits_is_nan(Vec x)
{
    return vec_less(vec_splat(FLOAT32_INFINITY), bits_magnitude(x));
}

/* Lowers a magnitude above `largest`, NaN's too, to that. Each minimum touches one sign only. */
QK_INLINE Vec bits_limit(Vec x, uint32_t largest)
{
    return vec_min(vec_min_signed(x, vec_splat(largest)), vec_splat(FLOAT32_SIGN | largest));
}

/*
 * Uniform below one step, or half a step, which sends ties away from zero. Here and in the formats,
 * `noise` is an element's random bits, and is ignored in rounding to nearest.
 */
QK_INLINE Vec rounding_increment(Rounding rounding, Vec noise)
{
    if (rounding.stochastic)
        return vec_and(noise, vec_splat(rounding.dropped));
    return vec_splat((rounding.dropped + 1) / 2);
}

/* The carry of a NaN's payload can reach the sign bit. */
QK_INLINE Vec rounding_apply(Rounding rounding, Vec x, Vec noise)
{
    return vec_clear(vec_add(x, rounding_increment(rounding, noise)), vec_splat(rounding.dropped));
}

#endif
