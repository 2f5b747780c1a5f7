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
    bool unsigned_zero;
} IeeeFloat;

/* A float or an integer of at most 8 bits. Values are float32 bits. */
typedef struct {
    uint32_t low;
    uint32_t high;
    uint32_t word_bits;
    uint32_t dropped_count; /* 23 less the bits of precision after the first */
    uint32_t smallest;      /* a float's smallest normal value, or half of an integer's -low */
    uint32_t zero_sign;     /* the sign bit if there is a negative zero, and else 0 */
    uint32_t high_code;     /* of a float: any code above it is infinity or NaN */
    uint32_t nan_code;      /* of a float; 0 where it has none */
    uint32_t zero_code;     /* of an integer */
} Element;

/* 2^-120, as float32 bits. Under a smaller scale of a tensor, a group's factor could overflow. */
#define TENSOR_SCALE_LEAST 0x03800000U

enum { CODEBOOK_SHORT = 16, CODEBOOK_LONG = 256 };

/* Both arrays hold float32 bits. */
typedef struct {
    uint32_t entries[CODEBOOK_LONG]; /* NaN after the last */
    /* A search tree: level n starts at index 2^n. Infinity where there is no entry to the right. */
    uint32_t thresholds[CODEBOOK_LONG];
} Codebook;

enum { KIND_FLOAT, KIND_INTEGER, KIND_SHORT_CODEBOOK, KIND_LONG_CODEBOOK };

/* How an input comes into the element's range. */
enum { MAPPING_NONE, MAPPING_MULTIPLY, MAPPING_DIVIDE, MAPPING_DIVIDE_AND_SHIFT };

/* A format that has codes. A loop makes `kind`, `mapping` and `rounding.stochastic` constants. */
typedef struct {
    uint32_t kind;
    uint32_t mapping;
    Rounding rounding;
    int32_t scaling;       /* a qk_scaling */
    Element element;       /* a codebook has only `high`, its largest magnitude */
    IeeeFloat unscaled;    /* for MAPPING_NONE */
    uint32_t code_bits;    /* that a code takes when packed */
    uint32_t padding;      /* the bits that a row's last byte has over, in their place */
    uint32_t tensor_scale; /* float32 bits: the one given, or 0 to measure it */
} Scaled;

#endif
