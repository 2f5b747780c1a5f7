/* Checks the widths that a caller gave, and works out a format's parameters. Runs on the host. */
#ifndef QK_FORMATS_DESCRIBE_H
#define QK_FORMATS_DESCRIBE_H

#include "formats/float32.h"
#include "formats/parameters.h"
#include "qk.h"

#include <math.h>

/* SplitMix64's finaliser, so that neighbouring seeds give unrelated keys. */
QK_INLINE NoiseKey noise_key_from_seed(uint64_t seed)
{
    uint64_t x = seed + 0x9e3779b97f4a7c15U;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    x ^= x >> 31;
    NoiseKey key = {(uint32_t)x, (uint32_t)(x >> 32)};
    return key;
}

QK_INLINE bool call_has_whole_blocks(const qk_call *call)
{
    return call->count == 0 ||
           (call->blocks > 0 && call->inner > 0 && call->count % call->blocks == 0 &&
            call->count / call->blocks % call->inner == 0);
}

QK_INLINE const uint64_t *call_seed(const qk_call *call)
{
    return call->flags & QK_STOCHASTIC ? &call->seed : NULL;
}

/* A null `seed` asks for rounding to nearest, here and below. */
QK_INLINE Rounding rounding_describe(int32_t kept_bits, const uint64_t *seed)
{
    Rounding rounding = {float32_dropped_bits(kept_bits), seed != NULL,
                         noise_key_from_seed(seed ? *seed : 0)};
    return rounding;
}

QK_INLINE bool minifloat_describe(int32_t exponent_bits, int32_t mantissa_bits, qk_dialect dialect,
                                  const uint64_t *seed, Minifloat *format)
{
    if (exponent_bits < 1 || exponent_bits > 31 || mantissa_bits < 0 ||
        mantissa_bits > FLOAT32_FRACTION_BITS)
        return false;
    format->rounding = rounding_describe(mantissa_bits, seed);
    format->subnormals = dialect == QK_DIALECT_QTORCH_0_3 || exponent_bits > 8;
    /* In every release, such a range holds all of float32's, infinity's exponent included. */
    if (exponent_bits > 8) {
        format->smallest = 0;
        format->largest = FLOAT32_INFINITY;
        return true;
    }
    /* qtorch 0.3 has every exponent one higher than 0.2 does. */
    int32_t bias = (1 << (exponent_bits - 1)) - 1;
    int32_t lift = format->subnormals ? 1 : 0;
    uint32_t top = float32_power_bits(lift + bias);
    format->smallest = float32_power_bits(lift - bias);
    format->largest =
        top == FLOAT32_INFINITY ? top : top | (FLOAT32_FRACTION & ~format->rounding.dropped);
    return true;
}

QK_INLINE bool fixed_describe(int32_t word_bits, int32_t fraction_bits, uint32_t flags,
                              Fixed *format)
{
    bool clamps = flags & QK_FIXED_CLAMP;
    if (fraction_bits < -126 || fraction_bits > 126 || (clamps && word_bits < 1))
        return false;
    format->steps_per_unit = float32_from_bits(float32_power_bits(fraction_bits));
    format->step = float32_from_bits(float32_power_bits(-fraction_bits));
    int64_t integer_bits = (int64_t)word_bits - fraction_bits - 1;
    float limit = clamps && integer_bits < 128
                      ? float32_from_bits(float32_power_bits((int32_t)integer_bits))
                      : INFINITY;
    format->high = limit - format->step;
    format->low = flags & QK_FIXED_SYMMETRIC ? format->step - limit : -limit;
    return true;
}

QK_INLINE bool block_describe(int32_t word_bits, const uint64_t *seed, Block *format)
{
    if (word_bits < 1 || word_bits > 22)
        return false;
    format->rounding = rounding_describe(word_bits, seed);
    format->largest_fraction =
        FLOAT32_FRACTION & ~float32_dropped_bits(word_bits < 2 ? 0 : word_bits - 2);
    format->word_bits = word_bits;
    format->is_ieee = false;
    return true;
}

QK_INLINE bool posit_describe(int32_t word_bits, int32_t exponent_bits, float scale, Posit *format)
{
    if (word_bits < 2 || word_bits > 16 || exponent_bits < 0 || exponent_bits > 6)
        return false;
    int32_t top = (word_bits - 2) << exponent_bits;
    if (top > 126)
        return false;
    format->word_bits = (uint32_t)word_bits;
    format->exponent_bits = (uint32_t)exponent_bits;
    format->smallest = float32_power_bits(-top);
    format->largest = float32_power_bits(top);
    format->scale = scale;
    format->nar = FLOAT32_SIGN | FLOAT32_INFINITY;
    format->is_wide = false;
    return true;
}

QK_INLINE Table table_describe(const float *entries, const float *hints, uint64_t count,
                               float scale)
{
    Table table = {entries, hints, count, -INFINITY, scale};
    for (uint64_t i = 0; i < count; i++) {
        if (entries[i] > table.largest && entries[i] < INFINITY)
            table.largest = entries[i];
    }
    return table;
}

#endif
