/* The parts of one piece of work, which any number of threads take in order. */
#ifndef QK_CPU_BATCH_H
#define QK_CPU_BATCH_H

#include "cpu/threads.h"

#include <fenv.h>
#include <stdatomic.h>

typedef struct {
    Work *work;
    void *context;
    size_t parts;
    atomic_size_t next_part;
    fenv_t environment; /* the caller's, which not every system hands down */
} Batch;

/* Returns when no part is left to take. Other threads may still be in theirs. */
static inline void batch_run(Batch *batch)
{
    for (size_t part; (part = atomic_fetch_add(&batch->next_part, 1)) < batch->parts;)
        batch->work(batch->context, part, batch->parts);
}

/* Leaves this thread in the caller's floating-point environment. */
static inline void batch_run_on_worker(Batch *batch)
{
    fesetenv(&batch->environment);
    batch_run(batch);
}

#endif
