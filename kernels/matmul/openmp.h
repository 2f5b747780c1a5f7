/* Work as a parallel region of an OpenMP runtime that the program has loaded. None is linked. */
#ifndef QK_MATMUL_OPENMP_H
#define QK_MATMUL_OPENMP_H

#include "cpu/batch.h"

/*
 * Runs all of `batch` on at most `threads` threads, or none of it if no runtime is loaded. It must
 * not be called in the child of a fork, where GNU's runtime waits for threads that are gone.
 */
bool qk_openmp_run(uint32_t threads, Batch *batch);

#endif
