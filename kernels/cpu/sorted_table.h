/* A table's look-up as a step function of the magnitude's bits, laid out for a binary search. */
#ifndef QK_CPU_STAIRCASE_H
#define QK_CPU_STAIRCASE_H

#include "formats/parameters.h"

/* The depths that have a loop: the shallow one, the two after it, and the deep one. */
enum { STAIRCASE_SHALLOW = 4, STAIRCASE_DEEP = 8, STAIRCASE_STEPS = 1 << STAIRCASE_DEEP };

typedef struct {
    uint32_t depth; /* 0 where the table has to be scanned */
    uint32_t limit; /* so it has for magnitudes above this */
    /* The last magnitude of each step, as a tree whose level L starts at 2^L. */
    uint32_t edges[STAIRCASE_STEPS];
    uint32_t values[STAIRCASE_STEPS];
} Staircase;

/* Gives every magnitude but zero the same entry as a scan, or else a depth of 0. */
void qk_staircase_build(Table table, Staircase *staircase);

#endif
