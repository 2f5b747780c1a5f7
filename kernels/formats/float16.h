/* Between the bits of a float16 and of a float32, as the processors' own instructions convert. */
#ifndef QK_FORMATS_FLOAT16_H
#define QK_FORMATS_FLOAT16_H

#include "formats/float32.h"

enum {
    FLOAT16_SIGN = 0x8000,
    FLOAT16_INFINITY = 0x7c00,
    FLOAT16_NAN = 0x7e00,
    FLOAT16_FRACTION = 0x03ff,
    FLOAT16_DROPPED_BITS = 13,
};

QK_INLINE uint32_t float16_widen(uint16_t bits)
{
    uint32_t magnitude = bits & (FLOAT16_SIGN - 1U);
    uint32_t shifted = magnitude << FLOAT16_DROPPED_BITS;
    uint32_t wide = magnitude > FLOAT16_INFINITY    ? shifted | FLOAT32_NAN
                    : magnitude == FLOAT16_INFINITY ? FLOAT32_INFINITY
                    : magnitude > FLOAT16_FRACTION  ? shifted + float32_power_bits(-15)
                                                    : float32_to_bits((float)magnitude / (1 << 24));
    return wide | (uint32_t)(bits & FLOAT16_SIGN) << 16;
}

QK_INLINE uint16_t float16_narrow(uint32_t bits)
{
    uint32_t sign = bits >> 16 & FLOAT16_SIGN, magnitude = bits & FLOAT32_MAGNITUDE;
    if (magnitude > FLOAT32_INFINITY)
        return (uint16_t)(sign | FLOAT16_NAN |
                          (magnitude >> FLOAT16_DROPPED_BITS & FLOAT16_FRACTION));
    if (magnitude >= float32_power_bits(16))
        return (uint16_t)(sign | FLOAT16_INFINITY);
    uint32_t smallest = float32_power_bits(-14);
    uint32_t power = magnitude > smallest ? magnitude & FLOAT32_EXPONENT : smallest;
    /* Floats of this size lie one step apart, so the addition rounds and counts the steps. */
    uint32_t shift = power + (FLOAT16_DROPPED_BITS << FLOAT32_FRACTION_BITS);
    uint32_t steps =
        float32_to_bits(float32_from_bits(magnitude) + float32_from_bits(shift)) - shift;
    return (uint16_t)(sign | (steps + ((power - smallest) >> FLOAT16_DROPPED_BITS)));
}

#endif
