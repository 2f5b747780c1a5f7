/* The loops of one instruction set, and the choice among them. */
#ifndef QK_CPU_TARGET_H
#define QK_CPU_TARGET_H

#include "formats/parameters.h"
#include "qk.h"

#include <stddef.h>

#if defined(__x86_64__) || defined(__i386__)
#define QK_HAS_AVX2 1
#else
#define QK_HAS_AVX2 0
#endif

/* The elements from `start` to before `end` of whole arrays. Disjoint spans are independent. */
typedef struct {
    const float *input;
    float *output;
    size_t start;
    size_t end;
} Span;

/* Blocks `start` to before `end` of arrays shaped [outer][blocks][inner]. No length is zero. */
typedef struct {
    const float *input;
    float *output;
    size_t outer;
    size_t blocks;
    size_t inner;
    size_t start;
    size_t end;
} BlockSpan;

typedef struct {
    const char *name;
    void (*minifloat)(Span span, Minifloat format);
    /* Rounds to nearest without `noise`. `clamped` may be null. */
    void (*fixed)(Span span, Fixed format, const float *noise, uint8_t *clamped);
    void (*block)(BlockSpan span, Block format);
    void (*posit)(Span span, Posit format);
    void (*activation)(Span span, Posit format, qk_activation activation);
    void (*table)(Span span, Table table);
} Target;

extern const Target qk_target_portable;
extern const Target qk_target_avx2;

qk_isa qk_target_best(void);

/* Null where this library or processor cannot run `isa`. */
const Target *qk_target_find(qk_isa isa);

#endif
