/* Walks a span in vectors. */
#ifndef QK_CPU_SPAN_H
#define QK_CPU_SPAN_H

#include "cpu/noise.h"
#include "cpu/target.h"

/* Scalar loops are left for the compiler to vectorize. */
enum { SPAN_UNROLL = VEC_LANES == 1 ? 1 : 4 };

enum { CACHE_LINE_BYTES = 64, PREFETCH_BYTES = 512 };

/* Asks for what lies some way past `place`. That pays only where one vector fills a cache line. */
QK_INLINE void span_prefetch(const void *place)
{
    if (sizeof(Vec) == CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)place + PREFETCH_BYTES);
}

QK_INLINE void span_store(float *target, size_t lanes, Vec value)
{
    span_prefetch(target);
    vec_store(target, lanes, value);
}

/*
 * Runs `statement` for each vector `x` of `input`, which holds `lanes` elements from `index` on.
 * The tail has a copy of the statement to itself, so that the loop tests for nothing else.
 */
#define SPAN_EACH(input, span, statement)                                                          \
    do {                                                                                           \
        const float *const each_input = (input);                                                   \
        const Span each_span = (span);                                                             \
        const size_t each_tail = (each_span.end - each_span.start) % VEC_LANES;                    \
        const size_t each_end = each_span.end - each_tail;                                         \
        _Pragma("GCC unroll SPAN_UNROLL") for (size_t index = each_span.start; index != each_end;  \
                                               index += VEC_LANES)                                 \
        {                                                                                          \
            span_prefetch(each_input + index);                                                     \
            const size_t lanes = VEC_LANES;                                                        \
            const Vec x = vec_load(each_input + index, lanes);                                     \
            statement;                                                                             \
        }                                                                                          \
        if (each_tail) {                                                                           \
            const size_t index = each_end, lanes = each_tail;                                      \
            const Vec x = vec_load(each_input + index, lanes);                                     \
            statement;                                                                             \
        }                                                                                          \
    } while (0)

/* Stores `expression`, of the same variables, in the job's output. */
#define SPAN_MAP(job, span, expression)                                                            \
    do {                                                                                           \
        float *const map_output = (job)->output;                                                   \
        SPAN_EACH((job)->input, span, span_store(map_output + index, lanes, expression));          \
    } while (0)

/* The same with a variable `noise`, which is drawn only where `rounding` is stochastic. */
#define SPAN_ROUND(job, span, rounding, expression)                                                \
    do {                                                                                           \
        const Span round_span = (span);                                                            \
        float *const round_output = (job)->output;                                                 \
        Noise drawn;                                                                               \
        const NoiseKey round_key = noise_key_advance((rounding).key, (job)->first);                \
        for (Span piece = round_span; piece.start < round_span.end;                                \
             piece = (Span){piece.end, round_span.end}) {                                          \
            if ((rounding).stochastic)                                                             \
                piece.end = noise_draw(&drawn, round_key, piece);                                  \
            SPAN_EACH((job)->input, piece, {                                                       \
                const Vec noise =                                                                  \
                    (rounding).stochastic ? noise_at(&drawn, index, lanes) : vec_splat(0);         \
                span_store(round_output + index, lanes, expression);                               \
            });                                                                                    \
        }                                                                                          \
    } while (0)

#endif
