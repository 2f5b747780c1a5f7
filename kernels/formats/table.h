/* Formats given as a table of magnitudes, in any order. */
#ifndef QK_FORMATS_TABLE_H
#define QK_FORMATS_TABLE_H

#include "formats/rounding.h"

/* Zero where no distance is finite, as for NaN. */
QK_INLINE Vec table_find_nearest(Table table, Vec magnitude)
{
    /* Far above the table all distances round to the same float, and would tie. */
    Vec largest = vec_splat_float(table.largest);
    Vec is_near = vec_less_float(vec_subtract_float(magnitude, largest),
                                 vec_splat_float(TABLE_MOST_DISTANCE));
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

QK_INLINE Vec table_find(Table table, Vec magnitude)
{
    return table.hints ? table_find_hinted(table, magnitude) : table_find_nearest(table, magnitude);
}

QK_INLINE Vec table_scale(Table table, Vec x)
{
    return vec_multiply_float(x, vec_splat_float(table.scale));
}

/* Gives `entry` the sign of the scaled input, and takes the scale back. */
QK_INLINE Vec table_restore(Table table, Vec scaled, Vec entry)
{
    Vec result = vec_xor(entry, bits_sign(vec_less_float(scaled, vec_splat(0))));
    result = vec_unless_zero(result, bits_magnitude(scaled));
    return vec_divide_float(result, vec_splat_float(table.scale));
}

QK_INLINE Vec table_round(Table table, Vec x)
{
    Vec scaled = table_scale(table, x);
    return table_restore(table, scaled, table_find(table, bits_magnitude(scaled)));
}

#endif
