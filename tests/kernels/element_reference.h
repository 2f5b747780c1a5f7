/* The codes and values of a qk_format's floats, integers or codebook, by their definitions. */
#ifndef TESTS_KERNELS_ELEMENT_REFERENCE_H
#define TESTS_KERNELS_ELEMENT_REFERENCE_H

#include "qk.h"

#include <stdbool.h>

/* Bits above a float's or an integer's word are ignored. */
float element_value(const qk_format *f, uint32_t code);
/* `noise` is the element's random bits, or null to round to nearest. */
uint32_t element_code(const qk_format *f, float x, const uint32_t *noise);
/* The ends of the range, for a format that has a scaling. */
float element_high(const qk_format *f);
float element_low(const qk_format *f);

bool format_is_mx(const qk_format *f);
/* From [0, 1). */
double noise_draw(const uint32_t *noise);

#endif
