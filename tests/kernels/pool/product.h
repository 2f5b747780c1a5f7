/* One product that is worth several threads, and what Linux says of this process's threads. */
#ifndef TESTS_KERNELS_POOL_PRODUCT_H
#define TESTS_KERNELS_POOL_PRODUCT_H

#include <stdbool.h>
#include <stdint.h>

void require(bool holds, const char *claim);

/* Makes the weights and works out the result, on one thread. */
void product_prepare(void);

/* Fails unless qk_matmul gives the bits that it gave on one thread. Any thread may call it. */
void product_check(uint32_t threads, uint32_t flags);

/* In the child of a fork: the same bits, from `threads` threads that are all new. */
void product_check_in_child(uint32_t threads, uint32_t flags);

/* Lists the threads other than the process's first, oldest first, and returns their count. */
enum { MOST_LISTED = 64 };
int threads_list(long ids[MOST_LISTED]);

int threads_count(void);

#endif
