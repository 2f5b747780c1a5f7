/* What the loops of both kinds of activations share: the walk through a panel's blocks. */
#ifndef QK_MATMUL_BLOCKS_H
#define QK_MATMUL_BLOCKS_H

#include "formats/float32.h"
#include "matmul/kernels.h"

/* For a loop over vectors that are to stay in registers. */
#define UNROLLED _Pragma("GCC unroll 8")

typedef struct {
    size_t segments;
    const uint8_t *scales[BLOCK_SEGMENTS];
    const uint8_t *codes[BLOCK_SEGMENTS];
} WeightBlock;

typedef struct {
    Segment next;
    size_t segments_left;
} BlockWalk;

QK_INLINE BlockWalk walk_start(const Layout *layout)
{
    return (BlockWalk){segment_first(layout), layout->segments};
}

QK_INLINE bool walk_take(const PanelProduct *product, BlockWalk *walk, WeightBlock *block)
{
    block->segments = walk->segments_left < BLOCK_SEGMENTS ? walk->segments_left : BLOCK_SEGMENTS;
    walk->segments_left -= block->segments;
    for (size_t i = 0; i < block->segments; i++) {
        block->scales[i] = product->panel + walk->next.scales_offset;
        block->codes[i] = product->panel + walk->next.codes_offset;
        segment_advance(product->layout, &walk->next);
    }
    return block->segments > 0;
}

#ifndef AHEAD
#define AHEAD 4096
#endif
QK_INLINE void fetch_ahead(const uint8_t *address)
{
    if (AHEAD)
        __builtin_prefetch(address + AHEAD);
}

/* The words of a run, from `lane` on. */
QK_INLINE Vec words_load(const uint8_t *run, size_t lane)
{
    if (lane % 16 == 0 || VEC_LANES == 16)
        fetch_ahead(run + lane * 4);
    return vec_load((const float *)run + lane, VEC_LANES);
}

/* The integers that stand for zero. Only for layout_has_integers. */
QK_INLINE Vec zero_points_load(const Layout *layout, const uint8_t *scales, size_t lane)
{
    uint32_t codes = 1U << layout->header.code_bits;
    if (!layout_has_zero_points(layout))
        return vec_splat(codes / 2);
    return vec_and(vec_load_bytes(scales + PANEL_ROWS * sizeof(float) + lane),
                   vec_splat(codes - 1));
}

QK_INLINE void sums_add(float *sums, Vec sum)
{
    vec_store(sums, VEC_LANES, vec_add_float(vec_load(sums, VEC_LANES), sum));
}

#endif
