/* Products that are hard on qk_matmul, from the stream of random.h. */
#ifndef TESTS_KERNELS_RANDOM_PRODUCTS_H
#define TESTS_KERNELS_RANDOM_PRODUCTS_H

#include "product_reference.h"

#include <stddef.h>

/* One that qk_weights_describe takes. Its entries last until the next format is drawn. */
qk_format random_weights_format(void);

typedef enum {
    ENCODED,  /* weights that qk_convert encoded, and inputs of a few magnitudes */
    ONE_HOT,  /* any codes, and a single 1 in each row of the input */
    EXACT,    /* small integers and scales that are powers of two, so that no sum is rounded */
    EXTREME,  /* likewise, with runs of the largest codes against the largest inputs */
    SPECIALS, /* a few NaNs and infinities in the weights, the input and the bias */
    ANY_BITS, /* scales and inputs of any size */
    CONTENTS_COUNT
} Contents;

typedef struct {
    size_t inputs, outputs, columns;
} ProductShape;

/* With random types and activations, and weights that are not yet decoded. It borrows `format`. */
Product random_product(const qk_format *format, ProductShape shape, Contents contents);
void product_destroy(Product *product);

#endif
