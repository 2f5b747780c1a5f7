/* What the host hands to a kernel. Both sides compile this, so no member is a `long` or an enum. */
#ifndef QK_CUDA_JOB_H
#define QK_CUDA_JOB_H

#include "formats/parameters.h"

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

/* The parameter of every kernel but `upload`. Only the kernel's own format is filled. */
typedef struct {
    Arrays arrays;
    BlockLayout layout;
    Minifloat minifloat;
    Fixed fixed;
    Block block;
    int32_t word_bits; /* of a simulated block */
    Posit posit;
    Table table; /* without `largest`, which the host cannot read */
} Job;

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
    X(upload, Upload)

#define KERNEL_CONSTANT(name, Parameter) KERNEL_##name,
typedef enum { EACH_KERNEL(KERNEL_CONSTANT) KERNEL_COUNT } Kernel;

#endif
