/* Formats given as a table of magnitudes, in any order. */
#ifndef QK_FORMATS_TABLE_H
#define QK_FORMATS_TABLE_H

#include "formats/rounding.h"

/* qtorch-plus's search is defined up to this distance, and is matched there even in its ties. */
#define TABLE_REACH 1e5F

/* Zero where no distance is finite, as for NaN. */
QK_INLINE Vec table_find_nearest(Table table, Vec magnitude)
{
    /* Far above the table all distances round to the same float, and would tie. */
    Vec largest = vec_splat_float(table.largest);
    Vec is_near =
        vec_less_float(vec_subtract_float(magnitude, largest), vec_splat_float(TABLE_REACH));
    Vec is_nan = vec_less(vec_splat(FLOAT32_INFINITY), magnitude);
    Vec target = vec_select(vec_or(is_near, is_nan), magnitude, largest);

    Vec best = vec_splat(0);
    Vec best_distance = vec_splat(FLOAT32_INFINITY);
    for (uint64_t i = 0; i < table.count; i++) {
        Vec entry = vec_splat_float(table.entries[i]);
        Vec distance = bits_magnitude(vec_subtract_float(target, entry));
        best = vec_select(vec_less(distance, best_distance), entry, best);
        best_distance = vec_min(distance, best_distance);
    }
    return best;
}

QK_INLINE Vec table_find_hinted(Table table, Vec magnitude)
{
    Vec best = vec_splat(0);
    for (uint64_t i = 0; i < table.count; i++) {
        Vec is_above = vec_less_float(vec_splat_float(table.hints[i]), magnitude);
        best = vec_select(is_above, vec_splat_float(table.entries[i]), best);
    }
    return best;
}

QK_INLINE Vec table_round(Table table, Vec x)
{
    Vec scale = vec_splat_float(table.scale);
    Vec scaled = vec_multiply_float(x, scale);
    Vec magnitude = bits_magnitude(scaled);
    Vec entry =
        table.hints ? table_find_hinted(table, magnitude) : table_find_nearest(table, magnitude);
    Vec result = vec_xor(entry, bits_sign(vec_less_float(scaled, vec_splat(0))));
    return vec_divide_float(vec_clear(result, vec_equal(magnitude, vec_splat(0))), scale);
}

#endif
