/*
 * qk: rounds arrays to the values of narrower number formats, packs them as codes and scales, and
 * multiplies by packed weights.
 *
 * These hold for every function, except where qk_matmul says otherwise:
 *   - Arrays are contiguous and need only the alignment of their element type. They may be null
 *     where they have no elements.
 *   - `output` may be the same array as `input` or `noise`. No other overlap is allowed.
 *   - A call that does not return QK_OK has written nothing.
 *   - Calls are safe from any thread and after fork. They allocate nothing but the threads that
 *     `options` allows, and those have ended when the call returns.
 *   - The result depends on the arguments alone, never on `options`, provided that the processor
 *     rounds to nearest and keeps subnormals, as it does by default. The one exception is the sign
 *     and payload of a NaN that arithmetic made, which are the processor's.
 *
 * Later versions only add: functions, constants, flags, and fields at the end of a struct. A
 * value that this version does not know is refused with QK_UNSUPPORTED, never ignored.
 */
#ifndef QK_H
#define QK_H

#include <stdint.h>

/* Needs no definition from the caller: a DLL's functions link without dllimport. */
#if !defined(QK_BUILDING)
#define QK_API
#elif defined(_WIN32)
#define QK_API __declspec(dllexport)
#else
#define QK_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Rises with each addition to this header. */
#define QK_API_VERSION 5

typedef int32_t qk_status;
enum {
    QK_OK = 0,
    QK_INVALID_ARGUMENT = 1, /* a null array, or a count that no array can have */
    QK_INVALID_FORMAT = 2,   /* widths outside the range that the function states */
    QK_UNSUPPORTED = 3,      /* an unknown constant, or an instruction set this processor lacks */
    QK_INVALID_TENSOR = 4,   /* a tensor's type or shape is not the one that the call needs */
    QK_OUT_OF_MEMORY = 5,
};

/* Whose rules apply to ties, underflow, overflow and NaN. qtorch's differ for floats only. */
typedef int32_t qk_dialect;
enum {
    QK_DIALECT_QTORCH_0_2 = 1, /* qtorch 0.2.0 and qtorch-plus 0.2.0, on the CPU */
    QK_DIALECT_QTORCH_0_3 = 2, /* qtorch 0.3.0, on the CPU */
    QK_DIALECT_IEEE = 754,     /* ties to even, subnormals, and NaN stays NaN */
};

typedef int32_t qk_isa;
enum { QK_ISA_BEST = 0, QK_ISA_PORTABLE = 1, QK_ISA_AVX2 = 2, QK_ISA_NEON = 3, QK_ISA_AVX512 = 4 };

enum {
    /*
     * For an output that was just allocated. If it is large, Linux is advised to back it with huge
     * pages, as numpy does for its arrays; page faults would otherwise take most of the time.
     */
    QK_OPTION_HUGE_PAGES = 1,
    /*
     * For a program that uses OpenMP between its products, as torch does. qk_matmul then runs on
     * the threads of the OpenMP runtime that is loaded, since their spinning would hold up its own.
     * It takes no more of them than omp_get_max_threads(). It uses its own where there is no such
     * runtime, and in the child of a fork.
     */
    QK_OPTION_OPENMP = 2,
};

/* How a call runs. Zero is the default of every field but `size`; null means all defaults. */
typedef struct qk_options {
    uint32_t size; /* sizeof(qk_options). Fields that the library does not know must be zero. */
    qk_isa isa;
    uint32_t threads; /* the most to use, the caller's included. Small arrays use only that one. */
    uint32_t flags;
} qk_options;

/* The QK_API_VERSION that the library was built with. */
QK_API int32_t qk_api_version(void);

/* A static phrase in English; never null. */
QK_API const char *qk_status_text(qk_status status);

/* What QK_ISA_BEST means on this processor. */
QK_API qk_isa qk_isa_best(void);

/* A static name such as "avx2", or null where this library or processor cannot run `isa`. */
QK_API const char *qk_isa_name(qk_isa isa);

/*
 * Floats with 1 to 31 exponent bits (IEEE: 2 to 8) and 0 to 23 stored mantissa bits.
 * More than 8 exponent bits cover all of float32, so only the mantissa is rounded.
 * The stochastic noise of an element depends only on `seed` and its index.
 */
QK_API qk_status qk_float_nearest(const float *input, float *output, uint64_t count,
                                  int32_t exponent_bits, int32_t mantissa_bits, qk_dialect dialect,
                                  const qk_options *options);
QK_API qk_status qk_float_stochastic(const float *input, float *output, uint64_t count,
                                     int32_t exponent_bits, int32_t mantissa_bits, uint64_t seed,
                                     qk_dialect dialect, const qk_options *options);

enum {
    QK_FIXED_CLAMP = 1,     /* saturate at the ends of the word; otherwise word_bits is ignored */
    QK_FIXED_SYMMETRIC = 2, /* when clamping, leave out the most negative code */
};

/*
 * Fixed point with at least 1 word bit and -126 to 126 fraction bits.
 * `clamped` may be null; otherwise it receives 1 where an element was clamped and 0 elsewhere.
 * `noise` holds one uniform draw from [0, 1) for each element.
 * The IEEE dialect needs QK_FIXED_CLAMP and a range below 2^128. It takes neither `clamped` nor
 * `noise`, and rounds stochastically through qk_run.
 */
QK_API qk_status qk_fixed_nearest(const float *input, float *output, uint8_t *clamped,
                                  uint64_t count, int32_t word_bits, int32_t fraction_bits,
                                  uint32_t flags, qk_dialect dialect, const qk_options *options);
QK_API qk_status qk_fixed_stochastic(const float *input, const float *noise, float *output,
                                     uint8_t *clamped, uint64_t count, int32_t word_bits,
                                     int32_t fraction_bits, uint32_t flags, qk_dialect dialect,
                                     const qk_options *options);

/*
 * Block floating point with 1 to 22 word bits (IEEE: 2 to 24). The arrays have the shape
 * [outer][blocks][inner], and all elements with the same middle index share an exponent.
 */
QK_API qk_status qk_block_nearest(const float *input, float *output, uint64_t outer,
                                  uint64_t blocks, uint64_t inner, int32_t word_bits,
                                  qk_dialect dialect, const qk_options *options);
QK_API qk_status qk_block_stochastic(const float *input, float *output, uint64_t outer,
                                     uint64_t blocks, uint64_t inner, int32_t word_bits,
                                     uint64_t seed, qk_dialect dialect, const qk_options *options);

/*
 * posit(input * scale) / scale, with 2 to 16 word bits and 0 to 6 exponent bits. The largest posit
 * must be a float32: (word_bits - 2) * 2^exponent_bits <= 126. The IEEE dialect takes 0 to 16
 * exponent bits at every size, and converts the nearest posit to float32.
 */
QK_API qk_status qk_posit_nearest(const float *input, float *output, uint64_t count,
                                  int32_t word_bits, int32_t exponent_bits, float scale,
                                  qk_dialect dialect, const qk_options *options);

typedef int32_t qk_activation;
enum { QK_ACTIVATION_SIGMOID = 1, QK_ACTIVATION_TANH = 2, QK_ACTIVATION_TANH_ENHANCED = 3 };

/* What shifting the code of a posit(word_bits, 0) approximates; 2 to 16 word bits. Not IEEE. */
QK_API qk_status qk_posit_activation(const float *input, float *output, uint64_t count,
                                     int32_t word_bits, qk_activation activation,
                                     qk_dialect dialect, const qk_options *options);

/*
 * Looks up the magnitude of input * scale, restores the sign and divides by `scale`. The first form
 * takes the nearest entry, the earliest on a tie. The second takes the last entry whose hint is
 * below the magnitude, or else zero. Neither needs a sorted table.
 */
QK_API qk_status qk_table_nearest(const float *input, float *output, uint64_t count,
                                  const float *entries, uint64_t entry_count, float scale,
                                  qk_dialect dialect, const qk_options *options);
QK_API qk_status qk_table_hinted(const float *input, float *output, uint64_t count,
                                 const float *entries, const float *hints, uint64_t entry_count,
                                 float scale, qk_dialect dialect, const qk_options *options);

typedef int32_t qk_family;
enum {
    QK_FAMILY_FLOAT = 1,
    QK_FAMILY_FIXED = 2,
    QK_FAMILY_BLOCK = 3,
    QK_FAMILY_POSIT = 4,
    QK_FAMILY_ACTIVATION = 5,
    QK_FAMILY_TABLE = 6,
    QK_FAMILY_INTEGER = 7,  /* for qk_convert only */
    QK_FAMILY_CODEBOOK = 8, /* likewise */
};

/* Flags of qk_call, beside QK_FIXED_*. The QK_FLOAT_* ones are for the IEEE dialect. */
enum {
    QK_STOCHASTIC = 4,        /* for floats, fixed point and blocks */
    QK_FLOAT_SATURATE = 8,    /* overflow and infinity become the largest value */
    QK_FLOAT_ONE_NAN = 16,    /* no infinity, and only the top code is NaN, as in FP8 E4M3 */
    QK_FLOAT_ALL_FINITE = 32, /* every code is a number, as in FP6 and FP4; saturates */
};

/* The arguments of any function above, by name. Fields that a family does not use are ignored. */
typedef struct qk_call {
    uint32_t size; /* sizeof(qk_call). Fields that the library does not know must be zero. */
    qk_family family;
    qk_dialect dialect;
    uint32_t flags;
    int32_t word_bits;
    int32_t exponent_bits;
    int32_t fraction_bits; /* of fixed point, or a float's mantissa bits */
    qk_activation activation;
    uint64_t count; /* for blocks, a multiple of blocks * inner */
    uint64_t blocks;
    uint64_t inner;
    uint64_t entry_count;
    uint64_t seed;
    double scale; /* narrowed to float */
    const float *input;
    float *output;
    const float *noise;
    uint8_t *clamped;
    const float *entries;
    const float *hints; /* null to take the nearest entry */
} qk_call;

/* The general form. It also suits bindings that pay for each argument. */
QK_API qk_status qk_run(const qk_call *call, const qk_options *options);

/*
 * How a group of adjacent elements shares a scale. `amax` is the group's largest magnitude, and
 * `high` and `low` are the ends of the element's range. All arithmetic is float32's, so a value
 * that rounds up past float32's range becomes infinity.
 *
 * Elements saturate. A group whose scale is NaN has codes of zero, and all its values are NaN.
 */
typedef int32_t qk_scaling;
enum {
    QK_SCALING_NONE = 0,
    /*
     * The OCP's MX formats. The scale is 2^e, from 2^-127 to 2^127, stored as the byte e + 127.
     * A NaN in the group stores 255, and infinity counts as 2^128. With emax = floor(log2(high)),
     * e is:
     */
    QK_SCALING_MX_FLOOR = 1, /* floor(log2(amax)) - emax */
    QK_SCALING_MX_EVEN = 2,  /* the same, with amax rounded to the element's precision, ties up */
    QK_SCALING_MX_RCEIL = 3, /* ceil(log2(amax / high)); 127 for infinity */
    QK_SCALING_MX_CEIL = 4,  /* ceil(log2(amax)) - emax */
    /*
     * NVFP4's two levels, g for the tensor and s for each group:
     *     g = max(the tensor's amax / (448 * high), 2^-120), or NaN where that is not finite
     *     s = the FP8 E4M3 nearest to amax / high / g, from 2^-6 to 448
     *     element = x * (1 / g / s), and value = element * (g * s)
     */
    QK_SCALING_NV = 5,
    /*
     * A float32 scale, which saturates; NaN where amax is not finite. For integers and floats:
     *     scale = amax / ((high - low) / 2), element = x / scale, and value = element * scale
     * With QK_ZERO_POINTS, where max >= 0 >= min:
     *     scale = (max - min) / (high - low), and zero = the element nearest to low - min / scale
     *     element = x / scale + zero, and value = (element - zero) * scale
     * In both, a scale of 0 becomes 2^-23. Such a group, and a NaN one, has a zero of 0.
     * For a codebook, whose `high` is the largest magnitude among its entries:
     *     scale = amax / high, element = x * (1 / max(scale, 1e-38)), and value = element * scale
     */
    QK_SCALING_FLOAT32 = 6,
};

/* Flags of qk_format, beside QK_FIXED_SYMMETRIC and the other QK_FLOAT_* ones. */
enum {
    /* FNUZ: one more bias, no infinity, and NaN in place of -0. It needs a mantissa bit. */
    QK_FLOAT_UNSIGNED_ZERO = 64,
    QK_ZERO_POINTS = 128, /* for integers and floats with QK_SCALING_FLOAT32 */
};

/* Values of group_size beside a count of elements. */
#define QK_GROUP_ROW (UINT64_MAX - 1)
#define QK_GROUP_TENSOR UINT64_MAX /* for QK_SCALING_FLOAT32 */

/*
 * A number format with the rules of QK_DIALECT_IEEE. Fields that it does not use are ignored.
 *
 * Without scaling, the family is FLOAT, FIXED, POSIT or TABLE, with the fields of qk_call. Fixed
 * point always clamps. Of these, only a float that can be an element has codes. It stores NaN as
 * all ones after the sign (FNUZ: as its one NaN), or as zero if it has no NaN.
 *
 * With scaling, the family is that of the elements.
 *
 * FLOAT has 2 or more exponent bits and 1 or more mantissa bits, within 8 bits. A code is the
 * float's own bits. Codes of 4 bits are packed, and any other has a byte.
 *
 * INTEGER has 2 to 8 word bits, is packed, and is not for QK_SCALING_NV. Under MX its step is
 * 2^(2 - word_bits) and a code is two's complement. Otherwise a code is the integer plus
 * 2^(word_bits - 1).
 *
 * CODEBOOK, for QK_SCALING_FLOAT32, has 2 to 256 finite entries that ascend strictly. A code is an
 * index, and decodes as NaN if it has no entry. A value on the float32 midpoint of two entries goes
 * down. Up to 16 entries, two codes share a byte, the first in the high half.
 *
 * Other packed codes fill each row's bytes from the lowest bit, with no gap. Bits left over in a
 * byte are not read. They are written as zero, or as a codebook's code nearest to zero.
 */
typedef struct qk_format {
    uint32_t size; /* sizeof(qk_format). Fields that the library does not know must be zero. */
    qk_family family;
    uint32_t flags;
    int32_t word_bits;
    int32_t exponent_bits;
    int32_t fraction_bits;
    qk_scaling scaling;
    float tensor_scale;  /* for QK_SCALING_NV: a finite g from 2^-120 on, or 0 to measure it */
    uint64_t group_size; /* groups run along each row, and a row's last may be short */
    uint64_t entry_count;
    const float *entries;
} qk_format;

typedef int32_t qk_type;
enum { QK_TYPE_FLOAT32 = 1, QK_TYPE_BFLOAT16 = 2, QK_TYPE_FLOAT16 = 3, QK_TYPE_UINT8 = 4 };

/* A contiguous matrix, row after row. One that a format or an operation lacks is all zero. */
typedef struct qk_tensor {
    void *data;
    uint64_t rows;
    uint64_t columns;
    qk_type type;
    uint32_t reserved; /* zero */
} qk_tensor;

/* What stands for a matrix in a format. qk_packed_describe gives the types and the shapes. */
typedef struct qk_packed {
    qk_tensor codes;
    qk_tensor scales;       /* a column for each group of a row, or 1 by 1 for QK_GROUP_TENSOR */
    qk_tensor zero_points;  /* shaped as the scales: an element's code in each byte */
    qk_tensor tensor_scale; /* the g of QK_SCALING_NV */
} qk_packed;

/* Fills all of `packed` for a matrix of this shape, with null data. */
QK_API qk_status qk_packed_describe(const qk_format *format, uint64_t rows, uint64_t columns,
                                    qk_packed *packed);

typedef int32_t qk_operation;
enum {
    QK_QUANTIZE = 1, /* from `input` to `output`, as if through codes */
    QK_ENCODE = 2,   /* from `input` to `packed` */
    QK_DECODE = 3,   /* from `packed` to `output` */
};

/*
 * `input` and `output` are float32, bfloat16 or float16. Results are worked out as float32, and
 * then rounded to the output's type, ties to even. The two may be one array if they have one type.
 *
 * Stochastic rounding takes one of an element's two neighbours, with the chances that make its mean
 * exact. Scales are chosen as ever. The noise depends only on `seed` and the index in the matrix.
 */
typedef struct qk_conversion {
    uint32_t size; /* sizeof(qk_conversion). Fields that the library does not know must be zero. */
    qk_operation operation;
    uint32_t flags;    /* QK_STOCHASTIC, except to decode and for the families POSIT and TABLE */
    uint32_t reserved; /* zero */
    uint64_t seed;
    const qk_format *format;
    qk_tensor input;
    qk_tensor output;
    qk_packed packed;
} qk_conversion;

/* Reads its input once, or twice where a whole tensor or a long group shares a scale. */
QK_API qk_status qk_convert(const qk_conversion *conversion, const qk_options *options);

/*
 * A packed matrix in the order that qk_matmul reads, with its format and its shape. `data` is the
 * caller's, and may be copied or moved. It must be aligned to 4 bytes, and is fastest at 64.
 *
 * Another version of the library may refuse these bytes, so save the qk_packed instead.
 */
typedef struct qk_weights {
    void *data;
    uint64_t size;
} qk_weights;

/*
 * Fills `weights` for a matrix of this shape, with null data. The format has a scaling, and is one
 * of these; any other is QK_UNSUPPORTED:
 *   - integers of 4 or 8 bits with QK_SCALING_FLOAT32, with or without QK_ZERO_POINTS
 *   - any other whose codes have 4 bits and no zero points, such as NF4, MXFP4 and NVFP4
 *
 * The size is about that of the qk_packed. Rows are padded to a multiple of 64, and groups to a
 * multiple of 8 columns, or of 32 if they have more than 32.
 */
QK_API qk_status qk_weights_describe(const qk_format *format, uint64_t rows, uint64_t columns,
                                     qk_weights *weights);

/* Writes every byte of `weights`, whose size is the one described. */
QK_API qk_status qk_weights_prepare(const qk_format *format, uint64_t rows, uint64_t columns,
                                    const qk_packed *packed, const qk_weights *weights,
                                    const qk_options *options);

/* Writes the codes and scales that `weights` was prepared from. */
QK_API qk_status qk_weights_restore(const qk_weights *weights, const qk_packed *packed,
                                    const qk_options *options);

typedef int32_t qk_activations;
enum {
    /* Each weight has exactly its decoded value, and the sums are float32. */
    QK_ACTIVATIONS_FLOAT = 0,
    /*
     * The input is first rounded to integers of 8 bits with QK_SCALING_FLOAT32, in groups of 32
     * columns that start anew with each of the weights' groups. A group's sum is exact. NaN or
     * infinity makes its row of the output NaN. Weights that are not such integers of 4 or 8 bits
     * are QK_UNSUPPORTED.
     */
    QK_ACTIVATIONS_INT8 = 1,
};

/*
 * output = input * transpose(weights) + bias. For weights of N rows and K columns, `input` is M by
 * K, `output` is M by N, and `bias` is 1 by N or all zero. Each of the three is float32, bfloat16
 * or float16. `output` overlaps nothing, and is rounded once from float32, ties to even.
 * An infinite scale, which qk_convert never writes, may give NaN in place of infinity.
 */
typedef struct qk_product {
    uint32_t size; /* sizeof(qk_product). Fields that the library does not know must be zero. */
    qk_activations activations;
    qk_weights weights;
    qk_tensor input;
    qk_tensor bias;
    qk_tensor output;
} qk_product;

/*
 * Bytes that qk_weights_prepare did not write give QK_INVALID_TENSOR or wrong values, and are never
 * read past their size. The function differs from the others in three ways:
 *   - It allocates a copy of some rows of the input, and frees it before it returns. It also takes
 *     up to 80 KB of the caller's stack.
 *   - Its threads outlast the call, and sleep soon after it. A call that finds them busy runs on
 *     the caller's thread alone, and the child of a fork starts new ones. Once it has used threads,
 *     the library stays loaded until the process ends.
 *   - QK_ISA_PORTABLE rounds each product before it adds it, so its last bits differ. The other
 *     instruction sets agree. A row's result never depends on the threads or on the other rows.
 */
QK_API qk_status qk_matmul(const qk_product *product, const qk_options *options);

#ifdef __cplusplus
}
#endif

#endif
