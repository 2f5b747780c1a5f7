/* One seeded stream of numbers that are hard to round. */
#ifndef TESTS_KERNELS_RANDOM_H
#define TESTS_KERNELS_RANDOM_H

#include <stdint.h>

extern uint64_t random_state;

uint32_t random_bits(void);
int random_between(int low, int high);
/* Near 2^exponent, with a fraction that is often a tie or next to one. */
float random_near(int exponent);
/* Mostly such a value; sometimes any bits, or a special value. */
float random_value(int low_exponent, int high_exponent);
float random_scale(void);

#endif
