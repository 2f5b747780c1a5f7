/* What each format's arithmetic needs, worked out once per call. The same for every target. */
#ifndef QK_FORMATS_PARAMETERS_H
#define QK_FORMATS_PARAMETERS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t first;
    uint32_t second;
} NoiseKey;

/* How a float32's fraction is shortened. */
typedef struct {
    uint32_t dropped; /* a mask of the bits to clear */
    bool stochastic;
    NoiseKey key;
} Rounding;

/* Magnitudes are float32 bits. */
typedef struct {
    Rounding rounding;
    bool subnormals;
    uint32_t smallest; /* the smallest normal value, or 0 where float32's own is larger */
    uint32_t largest;  /* infinity where the format keeps that, and NaN */
} Minifloat;

typedef struct {
    float steps_per_unit;
    float step;
    float low;
    float high;
} Fixed;

typedef struct {
    Rounding rounding;
    uint32_t largest_fraction; /* the fraction bits of a block's largest magnitude */
} Block;

typedef struct {
    uint32_t word_bits;
    uint32_t exponent_bits;
    uint32_t smallest; /* minpos, as float32 bits */
    uint32_t largest;  /* maxpos, likewise */
    float scale;
} Posit;

typedef struct {
    const float *entries;
    const float *hints; /* null to take the nearest entry */
    uint64_t count;
    float largest; /* the largest finite entry */
    float scale;
} Table;

#endif
