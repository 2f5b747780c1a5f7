/*
 * qk_convert by the text of qk.h: slow, and on values. It shares only the noise with kernels/.
 * Link it with element_reference.c and reference.c, and have kernels/ on the include path.
 */
#ifndef TESTS_KERNELS_SCALED_REFERENCE_H
#define TESTS_KERNELS_SCALED_REFERENCE_H

#include "qk.h"

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Both take only valid arguments. */
qk_packed reference_packed_describe(const qk_format *format, uint64_t rows, uint64_t columns);
void reference_convert(const qk_conversion *conversion);

size_t reference_tensor_bytes(const qk_tensor *tensor);
/* An element of any type. Storing rounds to nearest. */
float reference_load(const qk_tensor *tensor, size_t index);
void reference_store(const qk_tensor *tensor, size_t index, float value);
/* Of two tensors of one type and shape; SIZE_MAX if there is none. Any NaN equals any other. */
size_t reference_first_difference(const qk_tensor *a, const qk_tensor *b);

#ifdef __cplusplus
}
#endif

/* A conversion's tensors by number: the input, the output, and then those of qk_packed. */
enum { INPUT, OUTPUT, TENSORS = 6 };
qk_tensor *conversion_tensor(qk_conversion *c, size_t which);
bool conversion_writes(const qk_conversion *c, size_t which);

#endif
