/* Threads that outlast a call, for work that is too short to start threads for. */
#ifndef QK_MATMUL_POOL_H
#define QK_MATMUL_POOL_H

#include "cpu/threads.h"

/*
 * Runs each of `parts` parts of `work` once, in about their order, on at most `threads` threads
 * with the caller's. `flags` are those of qk_options.
 */
void qk_pool_run(uint32_t threads, uint32_t flags, Work *work, void *context, size_t parts);

#endif
