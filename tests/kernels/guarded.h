/* Memory in which a write outside an array is noticed, and a read outside it often faults. */
#ifndef TESTS_KERNELS_GUARDED_H
#define TESTS_KERNELS_GUARDED_H

#include <stdbool.h>
#include <stddef.h>

enum { GUARDED_CAPACITY = 8 << 20 };

/* Starts as zeros, and holds one array at a time. */
typedef struct {
    unsigned char *pages, *array;
    size_t size;
} Guarded;

/*
 * An array of junk, with guard bytes around it. It starts at a random multiple of `alignment`, and
 * often borders on a page that cannot be touched, unless the variable KEEP_OFF_GUARD_PAGES is set.
 */
void *guarded_place(Guarded *guarded, size_t size, size_t alignment);
bool guarded_is_intact(const Guarded *guarded);

#endif
