/* Elements that are the entries of a signed table, as NF4's are. `size` is a constant. */
#ifndef QK_FORMATS_CODEBOOK_H
#define QK_FORMATS_CODEBOOK_H

#include "formats/ieee.h"

QK_INLINE Vec codebook_decode(const Codebook *codebook, uint32_t size, Vec code)
{
    return vec_lookup(codebook->entries, size, code);
}

/* One step down the tree, from the level that has `width` thresholds. A mask is -1. */
QK_INLINE Vec codebook_descend(const Codebook *codebook, uint32_t width, Vec node, Vec x)
{
    Vec threshold = vec_lookup(codebook->thresholds + width, width, node);
    return vec_subtract(vec_add(node, node), vec_less_float(threshold, x));
}

/* The count of thresholds below `x`. */
QK_INLINE Vec codebook_search(const Codebook *codebook, uint32_t size, Vec x)
{
    Vec node = codebook_descend(codebook, 1, vec_splat(0), x);
    node = codebook_descend(codebook, 2, node, x);
    node = codebook_descend(codebook, 4, node, x);
    node = codebook_descend(codebook, 8, node, x);
    if (size == CODEBOOK_SHORT)
        return node;
    node = codebook_descend(codebook, 16, node, x);
    node = codebook_descend(codebook, 32, node, x);
    node = codebook_descend(codebook, 64, node, x);
    return codebook_descend(codebook, 128, node, x);
}

/*
 * To nearest, the thresholds are the midpoints. Stochastically they are the inner entries, so the
 * search finds the lower of two neighbours, and the distance from it is the chance of going up.
 */
QK_INLINE Vec codebook_encode(const Codebook *codebook, uint32_t size, Rounding rounding, Vec x,
                              Vec noise)
{
    Vec code = codebook_search(codebook, size, x);
    if (!rounding.stochastic)
        return code;
    Vec below = codebook_decode(codebook, size, code);
    Vec above = codebook_decode(codebook, size, vec_add(code, vec_splat(1)));
    Vec chance = vec_divide_float(vec_subtract_float(x, below), vec_subtract_float(above, below));
    return vec_subtract(code, vec_less_float(ieee_draw(noise), chance));
}

#endif
