/*
 * What the loops of both kinds of activations share: the walk through a panel's blocks, and loads.
 * The including file sets TILE_VECTORS, by the registers that its instruction set has.
 */
#ifndef QK_MATMUL_BLOCKS_H
#define QK_MATMUL_BLOCKS_H

#include "formats/float32.h"
#include "matmul/kernels.h"

/* With ASan's checks in every copy, unrolled loops take five times as long to compile. */
#ifdef __SANITIZE_ADDRESS__
#define UNROLL_FULLY
#else
#define UNROLL_FULLY _Pragma("GCC unroll 8")
#endif

/* Counts up to a constant, over vectors that are to stay in registers. */
// NOLINTNEXTLINE(bugprone-macro-parentheses): `index` is declared
#define FOR_UNROLLED(index, count) UNROLL_FULLY for (size_t index = 0; index < (count); index++)

/* A tile is the sums that are in registers at once: a few rows of input, by these of the panel. */
enum { TILE_LANES = TILE_VECTORS * VEC_LANES };

/* The processor's own prefetching falls behind, since the loops read in bursts. */
enum { PREFETCH_DISTANCE = 8192 };

typedef struct {
    size_t segments;
    size_t prefetch_distance; /* zero near the end of the weights */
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
    /* The next segment's codes lie after all of this block. */
    bool has_room = walk->next.codes_offset + PREFETCH_DISTANCE <= product->size_left;
    block->prefetch_distance = has_room ? PREFETCH_DISTANCE : 0;
    return block->segments > 0;
}

/* The words of a run, or a group's float32 scales, from `lane` on. */
QK_INLINE Vec words_load(const WeightBlock *block, const uint8_t *run, size_t lane)
{
    if (VEC_LANES > 1)
        __builtin_prefetch(run + lane * WORD_SIZE + block->prefetch_distance);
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

#endif
