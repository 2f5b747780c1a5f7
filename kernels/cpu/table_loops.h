/* Tables: a binary search where the table could be sorted, and else a scan of every entry. */
#ifndef QK_CPU_TABLE_LOOPS_H
#define QK_CPU_TABLE_LOOPS_H

#include "cpu/span.h"
#include "formats/ieee.h"
#include "formats/table.h"

QK_INLINE Vec sorted_table_find(const SortedTable *sorted, uint32_t depth, Vec magnitude)
{
    Vec step = vec_splat(0);
#pragma GCC unroll 8
    for (uint32_t level = 0; level < depth; level++) {
        Vec edge = vec_lookup(sorted->edges + (1U << level), 1U << level, step);
        step = vec_subtract(vec_add(step, step), vec_less(edge, magnitude));
    }
    return vec_lookup(sorted->values, 1U << depth, step);
}

QK_INLINE Vec table_step(const TableJob *table, uint32_t depth, Vec x)
{
    Vec scaled = table_scale(table->format, x);
    Vec magnitude = bits_magnitude(scaled);
    bool scans = depth == 0 || vec_any(vec_less(vec_splat(table->sorted.limit), magnitude));
    Vec entry = __builtin_expect(scans, 0) ? table_find(table->format, magnitude)
                                           : sorted_table_find(&table->sorted, depth, magnitude);
    Vec result = table_restore(table->format, scaled, entry);
    return table->is_ieee ? ieee_table_correct(x, result) : result;
}

static void table_search(const Job *job, Span span)
{
    const TableJob table = job->table;
    switch (table.sorted.depth) {
    case SORTED_LEAST_DEPTH:
        SPAN_MAP(job, span, table_step(&table, SORTED_LEAST_DEPTH, x));
        break;
    case SORTED_LEAST_DEPTH + 1:
        SPAN_MAP(job, span, table_step(&table, SORTED_LEAST_DEPTH + 1, x));
        break;
    case SORTED_LEAST_DEPTH + 2:
        SPAN_MAP(job, span, table_step(&table, SORTED_LEAST_DEPTH + 2, x));
        break;
    default:
        SPAN_MAP(job, span, table_step(&table, SORTED_MOST_DEPTH, x));
    }
}

/* A scan does without the copy, which would take longer than a short scan itself. */
static void loop_table(const Job *job, Span span)
{
    if (job->table.sorted.depth == 0)
        SPAN_MAP(job, span, table_step(&job->table, 0, x));
    else
        table_search(job, span);
}

#endif
