/* Divides block floating point into tiles, and those among threads. */
#ifndef QK_CPU_BLOCKS_H
#define QK_CPU_BLOCKS_H

#include "cpu/target.h"

/* The job's arrays are not empty, and have the shape [outer][blocks][inner]. */
void qk_blocks_round(const Target *target, const Job *job, size_t blocks, size_t inner,
                     uint32_t threads);

#endif
