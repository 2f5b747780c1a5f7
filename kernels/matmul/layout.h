/*
 * The bytes of a qk_weights: a header, and then a panel for each 64 rows of the matrix.
 *
 * Within a panel the rows lie side by side, so a vector's lanes are different rows and no sum is
 * taken across lanes. That makes the layout, and the order of the sums, the same for every target.
 *
 *   panel     its groups, in the order of their columns
 *   group     64 scales, 64 zero points if the format has them, and then its segments
 *   segment   the codes of 8, 16, 24 or 32 columns, as runs of 64 words
 *   word      32 bits of one row. Byte j has column j, or that and column j + 4 in its high half
 *
 * Padding has the code that is nearest to zero, and meets zeros in the input.
 */
#ifndef QK_MATMUL_LAYOUT_H
#define QK_MATMUL_LAYOUT_H

#include "formats/parameters.h"
#include "qk.h"

#include <stddef.h>

enum {
    PANEL_ROWS = 64,
    WORD_SIZE = 4,
    RUN_SIZE = PANEL_ROWS * WORD_SIZE,
    SEGMENT_MOST_COLUMNS = 32,
    SEGMENT_LEAST_COLUMNS = 8,
};

/* Changes whenever the layout does. */
#define LAYOUT_SIGNATURE 0x31776b71U

/* The first five fields after the shape are those of a Scaled. */
typedef struct {
    uint32_t signature;
    uint32_t reserved;
    uint64_t rows;
    uint64_t columns;
    uint64_t group_size;
    uint32_t kind;
    uint32_t mapping;
    int32_t scaling;
    uint32_t code_bits;
    uint32_t padding;
    uint32_t tensor_scale; /* float32 bits: NVFP4's, or the one scale of QK_GROUP_TENSOR */
    uint32_t tensor_zero_point;
    uint32_t unused;
    uint32_t elements[CODEBOOK_SHORT]; /* float32 bits, for each code of 4 bits */
} LayoutHeader;
_Static_assert(sizeof(LayoutHeader) == 128, "panels start at a cache line");

/* A header that is valid, and what follows from it. Sizes are in bytes. */
typedef struct {
    LayoutHeader header;
    size_t group_columns;
    size_t segment_columns;
    size_t group_segments;
    size_t segments; /* of a panel; the last group has only as many as it needs */
    size_t panels;
    size_t scale_size;  /* of one scale */
    size_t scales_size; /* of a group's scales and zero points */
    size_t segment_size;
    size_t panel_size;
    size_t size;
} Layout;

/* Fills the rest of `layout` from its header. */
qk_status qk_layout_describe(Layout *layout);

/* Takes any bytes, and accepts those whose panels lie within their size. */
qk_status qk_layout_read(const qk_weights *weights, Layout *layout);

static inline bool layout_has_zero_points(const Layout *layout)
{
    return layout->header.mapping == MAPPING_DIVIDE_AND_SHIFT;
}

/* Whether a code is an integer plus a zero point, which is the middle code unless it is stored. */
static inline bool layout_has_integers(const Layout *layout)
{
    return layout->header.kind == KIND_INTEGER && layout->header.scaling == QK_SCALING_FLOAT32;
}

static inline size_t layout_panel_offset(const Layout *layout, size_t panel)
{
    return sizeof(LayoutHeader) + panel * layout->panel_size;
}

/* The rows of a panel that are not padding. */
static inline size_t layout_panel_rows(const Layout *layout, size_t panel)
{
    size_t rest = (size_t)layout->header.rows - panel * PANEL_ROWS;
    return rest < PANEL_ROWS ? rest : PANEL_ROWS;
}

/* Where in its word a column's code starts. */
static inline uint32_t word_shift(size_t index)
{
    return (uint32_t)(index % WORD_SIZE * 8 + index / WORD_SIZE * 4);
}

/* A place in any panel. Offsets are from the panel's start. */
typedef struct {
    size_t group;
    size_t place; /* among the segments of its group */
    size_t scales_offset;
    size_t codes_offset;
} Segment;

static inline Segment segment_first(const Layout *layout)
{
    return (Segment){.codes_offset = layout->scales_size};
}

static inline void segment_advance(const Layout *layout, Segment *segment)
{
    segment->codes_offset += layout->segment_size;
    if (++segment->place < layout->group_segments)
        return;
    segment->group++;
    segment->place = 0;
    segment->scales_offset = segment->codes_offset;
    segment->codes_offset += layout->scales_size;
}

/* Adjacent columns of the matrix. */
typedef struct {
    size_t first;
    size_t count;
} Columns;

/* Those that are not padding. There is at least one. */
static inline Columns segment_columns(const Layout *layout, const Segment *segment)
{
    size_t within = segment->place * layout->segment_columns;
    size_t first = segment->group * layout->group_columns + within;
    size_t in_group = layout->group_columns - within;
    size_t in_row = (size_t)layout->header.columns - first;
    size_t rest = in_group < in_row ? in_group : in_row;
    return (Columns){first, rest < layout->segment_columns ? rest : layout->segment_columns};
}

#endif
