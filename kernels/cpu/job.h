/* A call whose arguments are valid, in the form that the loops take. */
#ifndef QK_CPU_JOB_H
#define QK_CPU_JOB_H

#include "cpu/sorted_table.h"
#include "formats/parameters.h"
#include "qk.h"

#include <stddef.h>

typedef struct {
    Fixed format;
    Rounding rounding;  /* for the IEEE dialect */
    const float *noise; /* for qtorch's; null to round to nearest */
    uint8_t *clamped;   /* may be null */
} FixedJob;

typedef struct {
    Posit format;
    qk_activation kind;
} ActivationJob;

typedef struct {
    Table format;
    bool is_ieee;
    SortedTable sorted;
} TableJob;

typedef struct {
    const float *input;
    float *output;
    size_t count;
    size_t first; /* where the arrays start in their tensor, for SPAN_ROUND's noise */
    union {
        Minifloat minifloat;
        IeeeFloat ieee_float;
        FixedJob fixed;
        Block block;
        Posit posit;
        ActivationJob activation;
        TableJob table;
    };
} Job;

/* The elements from `start` to before `end` of a job's arrays. Disjoint spans are independent. */
typedef struct {
    size_t start;
    size_t end;
} Span;

/* `rows` spans of `width` elements, each `stride` after the one before. No length is zero. */
typedef struct {
    size_t start;
    size_t width;
    size_t rows;
    size_t stride;
} Tile;

#endif
