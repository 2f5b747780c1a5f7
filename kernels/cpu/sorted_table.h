/* A table's look-up as a step function of the magnitude's bits, laid out for a binary search. */
#ifndef QK_CPU_SORTED_TABLE_H
#define QK_CPU_SORTED_TABLE_H

#include "formats/parameters.h"

/* The depths that have a loop: the least, the two after it, and the most. */
enum { SORTED_LEAST_DEPTH = 4, SORTED_MOST_DEPTH = 8, SORTED_MOST_STEPS = 1 << SORTED_MOST_DEPTH };

typedef struct {
    uint32_t depth; /* 0 where the table has to be scanned */
    uint32_t limit; /* magnitudes above this are scanned too */
    /* The last magnitude of each step, as a tree whose level L starts at 2^L. */
    uint32_t edges[SORTED_MOST_STEPS];
    uint32_t values[SORTED_MOST_STEPS];
} SortedTable;

/* Gives every magnitude but zero the same entry as a scan, or else a depth of 0, as it does where
 * `lookups` are too few to repay sorting. */
void qk_sorted_table_build(Table table, uint64_t lookups, SortedTable *sorted);

#endif
