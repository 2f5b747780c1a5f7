/* The number formats by their definitions: slow, on values, and sharing nothing with kernels/. */
#ifndef TESTS_KERNELS_REFERENCE_H
#define TESTS_KERNELS_REFERENCE_H

#include "qk.h"

#include <stdbool.h>
#include <stddef.h>

/* Stochastic rounding must give what ROUND_DOWN or ROUND_UP gives. */
typedef enum { ROUND_NEAREST, ROUND_DOWN, ROUND_UP } Direction;

float reference_float(float x, int exponent_bits, int mantissa_bits, qk_dialect dialect,
                      Direction direction);
float reference_fixed(float x, float noise, int word_bits, int fraction_bits, uint32_t flags,
                      bool *clamped);
float reference_block(float x, float maximum, int word_bits, Direction direction);
float reference_posit(float x, int word_bits, int exponent_bits, float scale);
float reference_activation(float x, int word_bits, qk_activation activation);
/* Takes the nearest entry where `hints` is null. */
float reference_table(float x, const float *entries, const float *hints, size_t count, float scale);

float reference_ieee_float(float x, int exponent_bits, int mantissa_bits, uint32_t flags,
                           Direction direction);
float reference_ieee_fixed(float x, int word_bits, int fraction_bits, uint32_t flags,
                           Direction direction);
float reference_ieee_block(float x, float maximum, int word_bits, Direction direction);
float reference_ieee_posit(float x, int word_bits, int exponent_bits);

/* Tells the zeros apart, and takes any NaN for any other. */
bool floats_are_same(float a, float b);

#endif
