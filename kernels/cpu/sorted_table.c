#include "cpu/staircase.h"

#include "formats/float32.h"

#include <math.h>
#include <stddef.h>

/*
 * Distances are float32, so two entries on the same side can tie when seen from far enough away:
 * some 2^23 times their gap. Within this many gaps, only the two neighbours compete.
 */
#define DISTINCT_WITHIN_GAPS 0x1p20

/* In ascending order. */
typedef struct {
    size_t count;
    uint32_t limit;
    uint32_t edges[STAIRCASE_STEPS];
    float values[STAIRCASE_STEPS];
} Steps;

/* The distinct finite entries in ascending order, each with its first place in the table. */
typedef struct {
    size_t count;
    struct {
        float value;
        uint32_t place;
    } at[STAIRCASE_STEPS];
} Sorted;

static void sorted_insert(Sorted *sorted, float value, uint32_t place)
{
    size_t i = sorted->count;
    while (i > 0 && sorted->at[i - 1].value > value)
        i--;
    if (i > 0 && sorted->at[i - 1].value == value)
        return;
    memmove(&sorted->at[i + 1], &sorted->at[i], (sorted->count++ - i) * sizeof *sorted->at);
    sorted->at[i].value = value;
    sorted->at[i].place = place;
}

static bool sorted_from_table(Table table, Sorted *sorted)
{
    sorted->count = 0;
    for (uint32_t i = 0; i < table.count; i++) {
        if (!isfinite(table.entries[i]))
            continue;
        if (signbit(table.entries[i]))
            return false;
        sorted_insert(sorted, table.entries[i], i);
    }
    return sorted->count >= 2;
}

/* The distance to entry `i` from the one before, or from zero. */
static double sorted_gap(const Sorted *sorted, size_t i)
{
    return (double)sorted->at[i].value - (i == 0 ? 0 : sorted->at[i - 1].value);
}

static bool sorted_has_only_neighbours_compete(const Sorted *sorted)
{
    for (size_t i = 1; i < sorted->count; i++) {
        double below = sorted_gap(sorted, i - 1), above = sorted_gap(sorted, i);
        if (below > above * DISTINCT_WITHIN_GAPS || (i > 1 && above > below * DISTINCT_WITHIN_GAPS))
            return false;
    }
    return true;
}

static bool sorted_prefers_lower(const Sorted *sorted, size_t i, uint32_t magnitude)
{
    float to_lower = float32_from_bits(magnitude) - sorted->at[i].value;
    float to_upper = sorted->at[i + 1].value - float32_from_bits(magnitude);
    return to_lower < to_upper ||
           (to_lower == to_upper && sorted->at[i].place < sorted->at[i + 1].place);
}

/* The last magnitude that goes to entry `i` and not the next. Rounding keeps it near the middle. */
static uint32_t sorted_edge(const Sorted *sorted, size_t i)
{
    uint32_t lower = float32_to_bits(sorted->at[i].value);
    uint32_t upper = float32_to_bits(sorted->at[i + 1].value);
    uint32_t edge = float32_to_bits((float)(sorted->at[i].value + sorted_gap(sorted, i + 1) / 2));
    while (edge + 1 < upper && sorted_prefers_lower(sorted, i, edge + 1))
        edge++;
    while (edge > lower && !sorted_prefers_lower(sorted, i, edge))
        edge--;
    return edge;
}

static bool steps_from_entries(Table table, Steps *steps)
{
    Sorted sorted;
    if (!sorted_from_table(table, &sorted) || !sorted_has_only_neighbours_compete(&sorted))
        return false;
    size_t last = sorted.count - 1;
    for (size_t i = 0; i <= last; i++) {
        steps->values[i] = sorted.at[i].value;
        steps->edges[i] = i < last ? sorted_edge(&sorted, i) : FLOAT32_MAGNITUDE;
    }
    steps->count = sorted.count;
    double reach = fmin(sorted_gap(&sorted, last) * DISTINCT_WITHIN_GAPS, TABLE_REACH / 4);
    steps->limit = float32_to_bits((float)(sorted.at[last].value + reach));
    return true;
}

/* Each entry takes over all magnitudes above its hint, and so removes the steps up there. */
static bool steps_from_hints(Table table, Steps *steps)
{
    size_t top = 0;
    steps->values[0] = 0;
    for (size_t i = 0; i < table.count; i++) {
        if (isnan(table.hints[i]))
            continue;
        uint32_t edge = table.hints[i] > 0 ? float32_to_bits(table.hints[i]) : 0;
        while (top > 0 && steps->edges[top - 1] >= edge)
            top--;
        if (edge > 0) {
            if (top + 1 == STAIRCASE_STEPS)
                return false;
            steps->edges[top++] = edge;
        }
        steps->values[top] = table.entries[i];
    }
    steps->edges[top] = FLOAT32_MAGNITUDE;
    steps->count = top + 1;
    steps->limit = FLOAT32_INFINITY;
    return true;
}

static void staircase_lay_out(const Steps *steps, Staircase *staircase)
{
    uint32_t depth = STAIRCASE_SHALLOW;
    while ((size_t)1 << depth < steps->count)
        depth = depth < STAIRCASE_SHALLOW + 2 ? depth + 1 : STAIRCASE_DEEP;
    *staircase = (Staircase){.depth = depth, .limit = steps->limit};
    memcpy(staircase->values, steps->values, steps->count * sizeof *steps->values);
    for (uint32_t level = 0; level < depth; level++) {
        for (size_t node = 0; node < (size_t)1 << level; node++) {
            size_t step = ((2 * node + 1) << (depth - level - 1)) - 1;
            staircase->edges[((size_t)1 << level) + node] =
                step < steps->count ? steps->edges[step] : FLOAT32_MAGNITUDE;
        }
    }
}

void qk_staircase_build(Table table, Staircase *staircase)
{
    Steps steps;
    staircase->depth = 0;
    if (table.count <= STAIRCASE_STEPS &&
        (table.hints ? steps_from_hints(table, &steps) : steps_from_entries(table, &steps)))
        staircase_lay_out(&steps, staircase);
}
