/*
 * Threads that last for one call. With no pool there is no state for fork to break, and nothing
 * spins against the caller's own threads; the price is that only large arrays gain.
 */
#ifndef QK_CPU_THREADS_H
#define QK_CPU_THREADS_H

#include "cpu/job.h"

/* Handles part `part` of `parts`. */
typedef void Work(void *context, size_t part, size_t parts);

/* How many threads, from 1 to `allowed`, repay their start on `count` elements. */
uint32_t qk_threads_worth(size_t count, uint32_t allowed);

/* Runs all parts of `work`, on fewer threads where the system refuses some. */
void qk_threads_run(uint32_t threads, Work *work, void *context);

/* A share of `count` items that starts at a multiple of `unit`. It may be empty. */
Span qk_threads_share(size_t count, size_t unit, size_t part, size_t parts);

#endif
