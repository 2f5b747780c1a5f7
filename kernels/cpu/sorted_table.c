#include "cpu/sorted_table.h"

#include "formats/float32.h"

#include <math.h>
#include <stddef.h>

/* For fewer, scanning a table is quicker than sorting it. */
enum { LEAST_LOOKUPS = 128 };

/*
 * Distances are float32, so two entries on the same side can tie when seen from far enough away:
 * some 2^23 times their gap. Within this many gaps, only the two neighbours compete.
 */
#define DISTINCT_WITHIN_GAPS 0x1p20

/* In ascending order. */
typedef struct {
    size_t count;
    uint32_t limit;
    uint32_t edges[SORTED_MOST_STEPS];
    float values[SORTED_MOST_STEPS];
} Steps;

/* The distinct finite entries in ascending order, each with its first place in the table. */
typedef struct {
    size_t count;
    struct {
        float value;
        uint32_t place;
    } at[SORTED_MOST_STEPS];
} Entries;

static void entries_insert(Entries *entries, float value, uint32_t place)
{
    size_t i = entries->count;
    while (i > 0 && entries->at[i - 1].value > value)
        i--;
    if (i > 0 && entries->at[i - 1].value == value)
        return;
    memmove(&entries->at[i + 1], &entries->at[i], (entries->count++ - i) * sizeof *entries->at);
    entries->at[i].value = value;
    entries->at[i].place = place;
}

static bool entries_from_table(Table table, Entries *entries)
{
    entries->count = 0;
    for (uint32_t i = 0; i < table.count; i++) {
        if (!isfinite(table.entries[i]))
            continue;
        if (signbit(table.entries[i]))
            return false;
        entries_insert(entries, table.entries[i], i);
    }
    return entries->count >= 2;
}

/* The distance to entry `i` from the one before, or from zero. */
static double entries_gap(const Entries *entries, size_t i)
{
    return (double)entries->at[i].value - (i == 0 ? 0 : entries->at[i - 1].value);
}

static bool only_neighbours_compete(const Entries *entries)
{
    for (size_t i = 1; i < entries->count; i++) {
        double below = entries_gap(entries, i - 1), above = entries_gap(entries, i);
        if (below > above * DISTINCT_WITHIN_GAPS || (i > 1 && above > below * DISTINCT_WITHIN_GAPS))
            return false;
    }
    return true;
}

static bool entries_prefer_lower(const Entries *entries, size_t i, uint32_t magnitude)
{
    float to_lower = float32_from_bits(magnitude) - entries->at[i].value;
    float to_upper = entries->at[i + 1].value - float32_from_bits(magnitude);
    return to_lower < to_upper ||
           (to_lower == to_upper && entries->at[i].place < entries->at[i + 1].place);
}

/* The last magnitude that goes to entry `i` and not the next. Rounding keeps it near the middle. */
static uint32_t entries_edge(const Entries *entries, size_t i)
{
    uint32_t lower = float32_to_bits(entries->at[i].value);
    uint32_t upper = float32_to_bits(entries->at[i + 1].value);
    uint32_t edge =
        float32_to_bits((float)(entries->at[i].value + entries_gap(entries, i + 1) / 2));
    while (edge + 1 < upper && entries_prefer_lower(entries, i, edge + 1))
        edge++;
    while (edge > lower && !entries_prefer_lower(entries, i, edge))
        edge--;
    return edge;
}

static bool steps_from_entries(Table table, Steps *steps)
{
    Entries entries;
    if (!entries_from_table(table, &entries) || !only_neighbours_compete(&entries))
        return false;
    size_t last = entries.count - 1;
    for (size_t i = 0; i <= last; i++) {
        steps->values[i] = entries.at[i].value;
        steps->edges[i] = i < last ? entries_edge(&entries, i) : FLOAT32_MAGNITUDE;
    }
    steps->count = entries.count;
    double margin =
        fmin(entries_gap(&entries, last) * DISTINCT_WITHIN_GAPS, TABLE_MOST_DISTANCE / 4);
    steps->limit = float32_to_bits((float)(entries.at[last].value + margin));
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
            if (top + 1 == SORTED_MOST_STEPS)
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

static void sorted_table_lay_out(const Steps *steps, SortedTable *sorted)
{
    uint32_t depth = SORTED_LEAST_DEPTH;
    while ((size_t)1 << depth < steps->count)
        depth = depth < SORTED_LEAST_DEPTH + 2 ? depth + 1 : SORTED_MOST_DEPTH;
    *sorted = (SortedTable){.depth = depth, .limit = steps->limit};
    memcpy(sorted->values, steps->values, steps->count * sizeof *steps->values);
    for (uint32_t level = 0; level < depth; level++) {
        for (size_t node = 0; node < (size_t)1 << level; node++) {
            size_t step = ((2 * node + 1) << (depth - level - 1)) - 1;
            sorted->edges[((size_t)1 << level) + node] =
                step < steps->count ? steps->edges[step] : FLOAT32_MAGNITUDE;
        }
    }
}

void qk_sorted_table_build(Table table, uint64_t lookups, SortedTable *sorted)
{
    Steps steps;
    sorted->depth = 0;
    if (lookups >= LEAST_LOOKUPS && table.count <= SORTED_MOST_STEPS &&
        (table.hints ? steps_from_hints(table, &steps) : steps_from_entries(table, &steps)))
        sorted_table_lay_out(&steps, sorted);
}
