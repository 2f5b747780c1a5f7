/* Rounds a block of the input to int8, in the verbs of a simd/ header. */
#ifndef QK_MATMUL_QUANTIZE_LOOP_H
#define QK_MATMUL_QUANTIZE_LOOP_H

#include "formats/scaled.h"
#include "matmul/kernels.h"

/* Gives the scale. A whole vector of `integers` is written, and is zero past `count`. */
QK_INLINE float segment_quantize(const Scaled *format, const float *values, size_t count,
                                 int8_t *integers)
{
    Vec largest = vec_splat(0), zero = vec_splat(0);
    for (size_t i = 0; i < count; i += VEC_LANES)
        largest = vec_max(largest, bits_magnitude(vec_load(values + i, count - i)));
    Extremes extremes = {vec_splat(vec_max_of_lanes(largest)), zero};
    GroupScale group = scale_expand(format, zero, scale_choose(format, zero, extremes));
    for (size_t i = 0; i < count; i += VEC_LANES) {
        Vec code = scaled_encode(format, NULL, group, vec_load(values + i, count - i), zero);
        vec_store_bytes((uint8_t *)integers + i, vec_xor(code, vec_splat(0x80)));
    }
    float scale;
    vec_store(&scale, 1, group.scale);
    return scale;
}

static void loop_quantize(const Scaled *given, const FloatBlock *input, size_t segment_columns,
                          size_t segments, Int8Block *output)
{
    Scaled format = {.kind = KIND_INTEGER,
                     .mapping = MAPPING_DIVIDE,
                     .scaling = QK_SCALING_FLOAT32,
                     .element = given->element};
    for (size_t s = 0; s < segments; s++) {
        int8_t *integers = output->integers + s * segment_columns;
        output->scales[s] = segment_quantize(&format, input->values + s * segment_columns,
                                             segment_columns, integers);
        int32_t sum = 0;
        for (size_t i = 0; i < segment_columns; i += SEGMENT_LEAST_COLUMNS) {
            for (size_t j = 0; j < SEGMENT_LEAST_COLUMNS; j++)
                sum += integers[i + j];
        }
        output->sums[s] = sum;
    }
}

#endif
