#include "matmul/layout.h"

#include "formats/conversion.h"

/* A column takes under this many bytes of a panel, even where it is a group by itself. */
enum { COLUMN_MOST_SIZE = 1024 };

static bool format_is_supported(const Layout *layout)
{
    const LayoutHeader *header = &layout->header;
    if (header->group_size == QK_GROUP_TENSOR && header->scaling != QK_SCALING_FLOAT32)
        return false;
    if (layout_has_integers(layout))
        return header->code_bits == 4 || header->code_bits == 8;
    return header->code_bits == 4 && !layout_has_zero_points(layout) &&
           header->scaling > QK_SCALING_NONE && header->scaling <= QK_SCALING_FLOAT32;
}

static void layout_divide_rows(Layout *layout)
{
    size_t columns = (size_t)layout->header.columns;
    size_t group = layout->header.group_size < columns ? (size_t)layout->header.group_size
                   : columns                           ? columns
                                                       : 1;
    size_t segment = group < SEGMENT_MOST_COLUMNS
                         ? groups_count(group, SEGMENT_LEAST_COLUMNS) * SEGMENT_LEAST_COLUMNS
                         : SEGMENT_MOST_COLUMNS;
    layout->group_columns = group;
    layout->segment_columns = segment;
    layout->group_segments = groups_count(group, segment);
    layout->segments =
        columns / group * layout->group_segments + groups_count(columns % group, segment);
}

qk_status qk_layout_describe(Layout *layout)
{
    const LayoutHeader *header = &layout->header;
    if (!format_is_supported(layout) || header->group_size == 0)
        return QK_UNSUPPORTED;
    if (!shape_is_valid(header->rows, header->columns) ||
        header->columns > PTRDIFF_MAX / COLUMN_MOST_SIZE)
        return QK_INVALID_ARGUMENT;
    layout_divide_rows(layout);
    layout->panels = groups_count(header->rows, PANEL_ROWS);
    layout->scale_size = header->scaling == QK_SCALING_FLOAT32 ? sizeof(float) : 1;
    layout->scales_size = PANEL_ROWS * (layout->scale_size + layout_has_zero_points(layout));
    layout->segment_size = PANEL_ROWS * layout->segment_columns * header->code_bits / 8;
    layout->panel_size =
        groups_count(header->columns, layout->group_columns) * layout->scales_size +
        layout->segments * layout->segment_size;
    if (layout->panel_size && layout->panels > (PTRDIFF_MAX - sizeof *header) / layout->panel_size)
        return QK_INVALID_ARGUMENT;
    layout->size = layout_panel_offset(layout, layout->panels);
    return QK_OK;
}

qk_status qk_layout_read(const qk_weights *weights, Layout *layout)
{
    if (!weights || !weights->data || (uintptr_t)weights->data % WORD_SIZE)
        return QK_INVALID_ARGUMENT;
    if (weights->size < sizeof layout->header)
        return QK_INVALID_TENSOR;
    memcpy(&layout->header, weights->data, sizeof layout->header);
    return layout->header.signature == LAYOUT_SIGNATURE && qk_layout_describe(layout) == QK_OK &&
                   layout->size == weights->size
               ? QK_OK
               : QK_INVALID_TENSOR;
}
