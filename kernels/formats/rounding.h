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

QK_INLINE Vec noise_fold(Vec x, uint32_t distance)
{
    return vec_xor(x, vec_shift_right(x, vec_splat(distance)));
}

/*
 * 32 random bits for each element from `index` on, of which the high ones are best: a keyed
 * permutation of the index's low word, so they repeat after 2^32 elements. Having no state, it
 * gives the same bits however work is divided.
 */
QK_INLINE Vec noise_draw(NoiseKey key, uint64_t index)
{
    /* (index + key) * spread, so that this vector multiplication is one of constants. */
    const uint32_t spread = 0x9e3779b9U;
    Vec x = vec_add(vec_splat(((uint32_t)index + key.first) * spread),
                    vec_multiply(vec_count_from(0), vec_splat(spread)));
    x = vec_multiply(vec_xor(noise_fold(x, 16), vec_splat(key.second)), vec_splat(0x21f0aaadU));
    return vec_multiply(noise_fold(x, 15), vec_splat(0x735a2d97U));
}

/* Uniform below one step, or half a step, which sends ties away from zero. */
QK_INLINE Vec rounding_increment(Rounding rounding, uint64_t index)
{
#ifdef QK_NOISE_IS_GIVEN /* cuda/sweep.h passes an element's noise in place of its index */
    Vec noise = (Vec)index;
#else
    Vec noise = vec_shift_right(noise_draw(rounding.key, index), vec_splat(rounding.noise_shift));
#endif
    if (rounding.stochastic)
        return vec_and(noise, vec_splat(rounding.dropped));
    return vec_splat((rounding.dropped + 1) / 2);
}

/* The carry of a NaN's payload can reach the sign bit. */
QK_INLINE Vec rounding_apply(Rounding rounding, Vec x, uint64_t index)
{
    return vec_clear(vec_add(x, rounding_increment(rounding, index)), vec_splat(rounding.dropped));
}

#endif
