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
    int32_t word_bits;
    bool is_ieee;
} Block;

typedef struct {
    uint32_t word_bits;
    uint32_t exponent_bits;
    uint32_t smallest; /* minpos, as float32 bits */
    uint32_t largest;  /* maxpos, likewise */
    float scale;
    uint32_t nar; /* the float32 bits that stand for NaR */
    bool is_wide; /* maxpos is beyond float32: `smallest` wraps around, and `largest` is unused */
} Posit;

/* qtorch-plus's search is defined up to this distance, and is matched there even in its ties. */
#define TABLE_MOST_DISTANCE 1e5F

typedef struct {
    const float *entries;
    const float *hints; /* null to take the nearest entry */
    uint64_t count;
    float largest; /* the largest finite entry */
    float scale;
} Table;

/* Magnitudes are float32 bits. */
typedef struct {
    Rounding rounding;
    uint32_t dropped_count;
    uint32_t smallest; /* the smallest normal value, or 0 where that is float32's own */
    uint32_t step;     /* the distance between subnormals, where `smallest` is not 0 */
    uint32_t largest;
    uint32_t overflow; /* what anything above `largest` becomes: that, infinity or NaN */
} IeeeFloat;

#endif
