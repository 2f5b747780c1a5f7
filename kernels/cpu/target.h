/* The loops of one instruction set, and the choice among them. */
#ifndef QK_CPU_TARGET_H
#define QK_CPU_TARGET_H

#include "cpu/job.h"
#include "cpu/strip.h"

#if defined(__x86_64__) || defined(__i386__)
#define QK_HAS_AVX 1
#else
#define QK_HAS_AVX 0
#endif

#if defined(__aarch64__) && !defined(__AARCH64EB__)
#define QK_HAS_NEON 1
#else
#define QK_HAS_NEON 0
#endif

typedef void Loop(const Job *job, Span span);
typedef void StripLoop(const Scaled *format, const Codebook *codebook, const Strip *strip);

typedef struct {
    const char *name;
    size_t lanes;
    Loop *minifloat;
    Loop *ieee_float;
    Loop *fixed;
    Loop *ieee_fixed;
    Loop *posit;
    Loop *activation;
    Loop *table;

    /* Maxima are of magnitudes, by their bits. The first pair treats a tile as one block. */
    uint32_t (*tile_maximum)(const Job *job, const Tile *tile);
    void (*tile_round)(const Job *job, const Tile *tile, uint32_t maximum);
    /* Both passes, for each of `count` such blocks side by side. */
    void (*tiles_round)(const Job *job, const Tile *first, size_t count);
    /* These have a maximum for each column, and only ever raise it. */
    void (*columns_update_maxima)(const Job *job, const Tile *tile, float *maxima);
    void (*columns_round)(const Job *job, const Tile *tile, const float *maxima);

    /* The steps of a strip. The first three touch only the elements that they are given. */
    void (*widen)(qk_type type, const uint16_t *source, float *target, size_t count);
    void (*narrow)(qk_type type, const float *source, uint16_t *target, size_t count);
    void (*measure)(const Scaled *format, const float *input, Groups groups, StripExtremes *found);
    void (*choose_scales)(const Scaled *format, const StripExtremes *extremes, size_t count,
                          StripScales *scales);
    void (*expand_scales)(const Scaled *format, size_t count, StripScales *scales);
    StripLoop *quantize;
    StripLoop *encode;
    StripLoop *decode;
    void (*pack)(const Scaled *format, const uint8_t *codes, PackedSpan span);
    void (*unpack)(const Scaled *format, PackedSpan span, uint8_t *codes);
} Target;

extern const Target qk_target_portable;
extern const Target qk_target_avx2;
extern const Target qk_target_avx512;
extern const Target qk_target_neon;

qk_isa qk_target_best(void);

/* Null where this library or processor cannot run `isa`. */
const Target *qk_target_find(qk_isa isa);

#endif
