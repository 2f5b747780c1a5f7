/* What the host hands to a kernel. Both sides compile this, so no member is a `long` or an enum. */
#ifndef QK_CUDA_JOB_H
#define QK_CUDA_JOB_H

#include "formats/parameters.h"
#include "qk_cuda.h"

/* A thread block is called a group here, since "block" is taken by a number format. */
enum {
    QUAD = 4, /* the elements of one 16-byte load */
    WARP_THREADS = 32,
    GROUP_THREADS = 256,
    GROUP_ELEMENTS = GROUP_THREADS * QUAD,
    ROW_QUADS = 4, /* that a thread holds in registers, between finding a maximum and rounding */
    LONGEST_ROW = ROW_QUADS * GROUP_ELEMENTS,
    PIECE_ELEMENTS = 8 * GROUP_ELEMENTS, /* of a long run, for one group */
    UPLOAD_VALUES = GROUP_THREADS,
    OCTET = 8, /* adjacent elements, whose codes fill whole bytes */
    TILE_OCTETS = 2,
    TILE = TILE_OCTETS * OCTET, /* the elements that a thread converts at a time */
};

/* Every element is handled as its 32 bits. */
typedef struct {
    const uint32_t *input;
    const uint32_t *noise; /* may be null */
    uint32_t *output;
    uint8_t *clamped; /* may be null */
    uint64_t count;
    bool aligned; /* every whole quad of every array can be moved by one instruction */
} Arrays;

/* Arrays shaped [outer][blocks][inner], whose `inner` adjacent elements are a run. */
typedef struct {
    uint64_t blocks;
    uint64_t inner;
    uint32_t *maxima;  /* each block's largest magnitude */
    uint64_t period;   /* by columns: the distance between a thread's quads */
    uint32_t pieces;   /* by runs: the groups that share a run */
    uint32_t subgroup; /* by rows: the threads that share a row, a power of two */
} BlockLayout;

/* The parameter of the kernels for float32 alone. Only the kernel's own format is filled. */
typedef struct {
    Arrays arrays;
    BlockLayout layout;
    Minifloat minifloat;
    Fixed fixed;
    Block block;
    int32_t word_bits; /* of a simulated block */
    Posit posit;
    Table table; /* without `largest`, which the host cannot read */
    bool table_is_ieee;
    const uint64_t *seed; /* of an IEEE block: null, or what replaces the key of its rounding */
} Job;

/* An array of float32, bfloat16 or float16. */
typedef struct {
    void *data;
    qk_type type;
} Values;

/*
 * A matrix whose rows are cut into spans, one for each subgroup. A span is the elements that share
 * a scale, unless the whole tensor shares one or there is none.
 */
typedef struct {
    uint64_t count;
    uint64_t per_row;
    uint64_t length; /* but a row's last may be shorter */
    uint64_t rows;
    uint64_t columns;
    uint32_t subgroup_bits; /* the logarithm of the threads that share a span */
} Spans;

/* The arrays of a qk_packed. */
typedef struct {
    uint8_t *codes;
    void *scales;
    uint8_t *zero_points;
    uint32_t *tensor_scale;
    uint64_t row_bytes;
    /* Of each four codes that are packed together: its lowest bit, and two to that power. */
    uint32_t shifts[QUAD];
    uint32_t weights[QUAD];
} PackedArrays;

typedef struct {
    qk_operation operation;
    qk_family family;
    Values input;
    Values output;
    PackedArrays packed;
    Spans spans;
    uint64_t wide_count;  /* to measure the tensor: the elements that lie in aligned octets */
    uint32_t *extremes;   /* the tensor's, as in formats/scale.h; null unless they are measured */
    const uint64_t *seed; /* null, or what replaces the key of `scaled.rounding` */
    bool has_one_scale;
    Scaled scaled; /* without scaling, `unscaled` is the float and `rounding` that of any family */
    Fixed fixed;
    Posit posit;
    uint32_t entry_count; /* of a table */
    float largest_entry;
} ConvertJob;

/* A kernel copies the job, to make some of it constant. Entries are indexed, and so stay here. */
typedef struct {
    ConvertJob job;
    union {
        Codebook codebook;
        float entries[QK_CUDA_MOST_ENTRIES];
    };
} ConvertParameter;

typedef struct {
    uint32_t *output;
    uint32_t count;
    uint32_t values[UPLOAD_VALUES];
} Upload;

/* Each kernel, with the type of its parameter. In the module, its name starts with `qk_gpu_`. */
#define EACH_KERNEL(X)                                                                             \
    X(float_flushing, Job)                                                                         \
    X(float_gradual, Job)                                                                          \
    X(float_unbounded, Job)                                                                        \
    X(fixed_nearest, Job)                                                                          \
    X(fixed_stochastic, Job)                                                                       \
    X(posit_scaled, Job)                                                                           \
    X(posit_unscaled, Job)                                                                         \
    X(posit_sigmoid, Job)                                                                          \
    X(posit_tanh, Job)                                                                             \
    X(posit_tanh_enhanced, Job)                                                                    \
    X(table_lookup, Job)                                                                           \
    X(block_rows, Job)                                                                             \
    X(block_runs_maxima, Job)                                                                      \
    X(block_runs, Job)                                                                             \
    X(block_columns_maxima, Job)                                                                   \
    X(block_columns, Job)                                                                          \
    X(block_simulated, Job)                                                                        \
    X(ieee_block_rows, Job)                                                                        \
    X(ieee_block_runs, Job)                                                                        \
    X(ieee_block_columns, Job)                                                                     \
    X(tensor_maxima, ConvertParameter)                                                             \
    X(tiles_mx, ConvertParameter)                                                                  \
    X(tiles_nv, ConvertParameter)                                                                  \
    X(tiles_codebook, ConvertParameter)                                                            \
    X(tiles_linear, ConvertParameter)                                                              \
    X(tiles_unscaled, ConvertParameter)                                                            \
    X(tiles_decode, ConvertParameter)                                                              \
    X(elements_convert, ConvertParameter)                                                          \
    X(elements_pack, ConvertParameter)                                                             \
    X(elements_look_up, ConvertParameter)                                                          \
    X(upload, Upload)

#define KERNEL_CONSTANT(name, Parameter) KERNEL_##name,
typedef enum { EACH_KERNEL(KERNEL_CONSTANT) KERNEL_COUNT } Kernel;

#endif
