/* Vector access to the element of a span at `index`, and to those after it. */
#ifndef QK_CPU_SPAN_H
#define QK_CPU_SPAN_H

#include "cpu/target.h"

QK_INLINE Vec span_load(Span span, size_t index)
{
    return vec_load(span.input + index, span.end - index);
}

QK_INLINE void span_store(Span span, size_t index, Vec value)
{
    vec_store(span.output + index, span.end - index, value);
}

#endif
