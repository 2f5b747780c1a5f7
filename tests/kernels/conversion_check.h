/* Holds one call of qk_convert, on every instruction set, against what is expected of it. */
#ifndef TESTS_KERNELS_CONVERSION_CHECK_H
#define TESTS_KERNELS_CONVERSION_CHECK_H

#include "scaled_reference.h"

#include <stdbool.h>

/*
 * A call with new, zeroed tensors. `input_type` is ignored to decode, and `output_type` to encode.
 * It borrows `format`.
 */
qk_conversion conversion_create(qk_operation operation, const qk_format *format, size_t rows,
                                size_t columns, qk_type input_type, qk_type output_type);
void conversion_destroy(qk_conversion *conversion);

/* Unless `holds`, prints the claim and the call, and exits. */
void conversion_require(const qk_conversion *conversion, bool holds, const char *claim);

/*
 * `expected` holds both the arguments and the results. The library gets guarded copies, sometimes
 * in place, and must make the same results and change nothing else.
 */
void conversion_check_on(qk_conversion expected, const qk_options *options);

/* The same on every instruction set. */
void conversion_check_results(const qk_conversion *expected);

/* The same, once the reference has filled in the results. */
void conversion_check(const qk_conversion *conversion);

#endif
