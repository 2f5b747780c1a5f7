/* The loops of a product for one instruction set, and the choice among them. */
#ifndef QK_MATMUL_KERNELS_H
#define QK_MATMUL_KERNELS_H

#include "matmul/layout.h"

/*
 * A block is a few adjacent segments, whose weights stay in the nearest cache while every row of
 * the input meets them.
 */
enum { BLOCK_SEGMENTS = 4, BLOCK_MOST_COLUMNS = BLOCK_SEGMENTS * SEGMENT_MOST_COLUMNS };

/* One row of the input at one block: its segments with their padding, one after another. */
typedef struct {
    float values[BLOCK_MOST_COLUMNS];
} FloatBlock;

/* The same, quantized. A value is its integer times its segment's scale. */
typedef struct {
    int8_t integers[BLOCK_MOST_COLUMNS];
    float scales[BLOCK_SEGMENTS];
    int32_t sums[BLOCK_SEGMENTS];
} Int8Block;

/* One panel, times some rows of the input. */
typedef struct {
    const Layout *layout;
    const uint8_t *panel;
    size_t size_left;   /* from there to the end of the last panel */
    const void *inputs; /* FloatBlock or Int8Block: the first block of each row, then the second */
    size_t rows;
    float (*sums)[PANEL_ROWS]; /* for each row, to add to */
} PanelProduct;

typedef void PanelLoop(const PanelProduct *product);

typedef struct {
    PanelLoop *multiply_floats;
    PanelLoop *multiply_int8;
    /* `format` describes int8. */
    void (*quantize)(const Scaled *format, const FloatBlock *input, size_t segment_columns,
                     size_t segments, Int8Block *output);
} MatmulKernels;

extern const MatmulKernels qk_matmul_portable;
extern const MatmulKernels qk_matmul_avx2;
extern const MatmulKernels qk_matmul_avx512; /* its multiply_int8 needs VNNI */
extern const MatmulKernels qk_matmul_neon;
extern PanelLoop *const qk_matmul_neon_dot; /* a multiply_int8 that needs the dot products */

/* For an instruction set that qk_target_find accepts. */
MatmulKernels qk_matmul_kernels_find(qk_isa isa);

#endif
