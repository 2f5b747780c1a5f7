/* Tensors for the tests of qk_cuda_convert: between guard bytes, and filled from a seed. */
#ifndef TESTS_CUDA_SAMPLE_MATRIX_H
#define TESTS_CUDA_SAMPLE_MATRIX_H

#include "qk.h"

#include <stddef.h>

void sample_seed(uint64_t seed);
uint32_t sample_bits(void);
#define SAMPLE_OF(array) ((array)[sample_bits() % (sizeof(array) / sizeof *(array))])

/* Gives a described tensor its data, `offset` elements past an aligned address. */
void tensor_allocate(qk_tensor *tensor, size_t offset);
/* Checks the guards first. */
void tensor_free(qk_tensor *tensor);

/* Ties and their neighbours, of a size that changes often. `is_finite` leaves out the extremes. */
void tensor_fill_values(const qk_tensor *tensor, int is_finite);
void tensor_fill_bytes(const qk_tensor *tensor);

#endif
