#include "matmul/pool.h"

void qk_pool_run(uint32_t threads, uint32_t flags, Work *work, void *context, size_t parts)
{
    (void)threads;
    (void)flags;
    for (size_t part = 0; part < parts; part++)
        work(context, part, parts);
}
