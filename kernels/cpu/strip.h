/*
 * What the loops of scaled formats take. A matrix is worked on in strips of adjacent groups, small
 * enough that every step after the first finds them in the nearest cache.
 */
#ifndef QK_CPU_STRIP_H
#define QK_CPU_STRIP_H

#include "formats/parameters.h"

#include <stddef.h>

enum { STRIP_ELEMENTS = 2048, STRIP_GROUPS = 128, MOST_LANES = 16 };

/* Adjacent groups of one length, which is not zero. */
typedef struct {
    size_t count;
    size_t length;
} Groups;

/* These have an entry for each group, as the types of formats/scale.h have a lane. */
typedef struct {
    _Alignas(64) float positive[STRIP_GROUPS];
    float negative[STRIP_GROUPS];
} StripExtremes;

typedef struct {
    _Alignas(64) float factor[STRIP_GROUPS];
    float scale[STRIP_GROUPS];
    float zero[STRIP_GROUPS];
    /* As they are stored: a format has either float32 scales or bytes. */
    float stored_floats[STRIP_GROUPS];
    uint8_t stored_bytes[STRIP_GROUPS];
    uint8_t stored_zero_points[STRIP_GROUPS];
    uint32_t tensor_scale;
    bool has_nan; /* among those that were chosen */
} StripScales;

/*
 * Loops move whole vectors. Where those do not divide the groups' length, each array must have
 * MOST_LANES elements to spare, and the output must not be the input.
 */
typedef struct {
    Groups groups;
    const StripScales *scales;
    const float *input;
    float *output;
    const uint8_t *input_codes; /* a byte each */
    uint8_t *output_codes;
    size_t first; /* the index of the first element in the matrix, for its noise */
} Strip;

/* `count` codes of a row, from the column `first` on. */
typedef struct {
    uint8_t *row;
    size_t first;
    size_t count;
} PackedSpan;

#endif
