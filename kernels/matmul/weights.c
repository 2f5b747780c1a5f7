/* qk_weights_*: between a qk_packed and the layout of matmul/layout.h. */
#define QK_BUILDING
#include "qk.h"

#include "simd/scalar.h"

#include "cpu/options.h"
#include "cpu/target.h"
#include "cpu/threads.h"
#include "formats/conversion.h"
#include "formats/scaled.h"
#include "matmul/layout.h"

/* A copy in either direction. */
typedef struct {
    Layout layout;
    qk_packed packed;
    uint8_t *weights;
    bool restores;
} Transfer;

/* Swaps the bits of `mask` with those `distance` above them. */
static uint32_t bits_exchange(uint32_t word, uint32_t mask, uint32_t distance)
{
    uint32_t differing = (word ^ word >> distance) & mask;
    return word ^ differing ^ differing << distance;
}

/* A codebook stores the first of two codes in the high half. */
static uint32_t halves_order(const LayoutHeader *header, uint32_t word)
{
    return header->kind == KIND_SHORT_CODEBOOK ? bits_exchange(word, 0x0f0f0f0f, 4) : word;
}

/* From the order of four bytes of a row to that of a word. */
static uint32_t word_from_row(const LayoutHeader *header, uint32_t bytes)
{
    if (header->code_bits == 8)
        return bytes;
    return bits_exchange(bits_exchange(halves_order(header, bytes), 0xff00, 8), 0x00f000f0, 4);
}

static uint32_t word_to_row(const LayoutHeader *header, uint32_t word)
{
    if (header->code_bits == 8)
        return word;
    return halves_order(header, bits_exchange(bits_exchange(word, 0x00f000f0, 4), 0xff00, 8));
}

/* Where in its byte of a row a column's code starts. */
static uint32_t row_shift(const LayoutHeader *header, size_t column)
{
    return header->code_bits == 4 && column % 2 != (header->kind == KIND_SHORT_CODEBOOK) ? 4 : 0;
}

/* For a word that does not stand for four whole bytes of its row. */
static uint32_t word_gather(const LayoutHeader *header, const uint8_t *row, Columns columns,
                            uint32_t padding)
{
    uint32_t word = 0, bits = header->code_bits;
    for (size_t i = 0, column = columns.first; i < 32 / bits; i++, column++) {
        uint32_t code = i < columns.count
                            ? (uint32_t)row[column * bits / 8] >> row_shift(header, column)
                            : padding;
        word |= (code & ((1U << bits) - 1)) << word_shift(i);
    }
    return word;
}

/* Columns come in order, so one that starts a byte also pads it. */
static void word_scatter(const LayoutHeader *header, uint32_t word, Columns columns, uint8_t *row)
{
    uint32_t bits = header->code_bits, mask = (1U << bits) - 1;
    for (size_t i = 0, column = columns.first; i < columns.count; i++, column++) {
        uint8_t *byte = row + column * bits / 8;
        uint32_t shift = row_shift(header, column);
        uint32_t others = column * bits % 8 ? *byte : header->padding;
        *byte = (uint8_t)((others & ~(mask << shift)) | (word >> word_shift(i) & mask) << shift);
    }
}

/* The code that pads a row of a group whose scales have been written. */
static uint32_t padding_find(const Layout *layout, const uint8_t *scales, size_t row)
{
    if (layout_has_zero_points(layout))
        return scales[PANEL_ROWS * layout->scale_size + row];
    return layout_has_integers(layout) ? 1U << (layout->header.code_bits - 1)
                                       : layout->header.padding;
}

/* One row's words of a segment, which lie a run apart. */
static void words_transfer(const Transfer *transfer, uint8_t *row, Columns rest, uint32_t padding,
                           uint32_t *word)
{
    const LayoutHeader *header = &transfer->layout.header;
    size_t word_columns = header->code_bits == 4 ? 8 : 4;
    for (size_t i = 0; i < transfer->layout.segment_size / RUN_SIZE; i++) {
        Columns columns = {rest.first, rest.count < word_columns ? rest.count : word_columns};
        size_t start = columns.first * header->code_bits;
        bool is_whole = columns.count == word_columns && start % 8 == 0;
        uint32_t bytes;
        if (is_whole && transfer->restores) {
            bytes = word_to_row(header, word[i * PANEL_ROWS]);
            memcpy(row + start / 8, &bytes, WORD_SIZE);
        } else if (is_whole) {
            memcpy(&bytes, row + start / 8, WORD_SIZE);
            word[i * PANEL_ROWS] = word_from_row(header, bytes);
        } else if (transfer->restores) {
            word_scatter(header, word[i * PANEL_ROWS], columns, row);
        } else {
            word[i * PANEL_ROWS] = word_gather(header, row, columns, padding);
        }
        rest = (Columns){rest.first + columns.count, rest.count - columns.count};
    }
}

/* A byte or a float32. */
static void scale_transfer(const Transfer *transfer, qk_type type, void *prepared, void *packed)
{
    void *target = transfer->restores ? packed : prepared;
    const void *source = transfer->restores ? prepared : packed;
    if (type == QK_TYPE_UINT8)
        memcpy(target, source, 1);
    else
        memcpy(target, source, sizeof(float));
}

/* One group's column of the scales or of the zero points. A 1 by 1 tensor serves every row. */
static void scales_transfer(const Transfer *transfer, const qk_tensor *tensor, size_t panel,
                            size_t group, uint8_t *scales)
{
    bool is_shared = transfer->layout.header.group_size == QK_GROUP_TENSOR;
    if (!tensor->data || (is_shared && transfer->restores))
        return;
    size_t size = type_size(tensor->type), stride = is_shared ? 0 : (size_t)tensor->columns * size;
    uint8_t *stored = (uint8_t *)tensor->data + panel * PANEL_ROWS * stride + group * size;
    for (size_t i = 0; i < layout_panel_rows(&transfer->layout, panel); i++)
        scale_transfer(transfer, tensor->type, scales + i * size, stored + i * stride);
}

static void panel_transfer(const Transfer *transfer, size_t panel)
{
    const Layout *layout = &transfer->layout;
    uint8_t *start = transfer->weights + layout_panel_offset(layout, panel);
    if (!transfer->restores && layout_panel_rows(layout, panel) < PANEL_ROWS)
        memset(start, 0, layout->panel_size);
    size_t row_size = (size_t)transfer->packed.codes.columns;
    uint8_t *codes = (uint8_t *)transfer->packed.codes.data + panel * PANEL_ROWS * row_size;
    Segment segment = segment_first(layout);
    for (size_t i = 0; i < layout->segments; i++, segment_advance(layout, &segment)) {
        uint8_t *scales = start + segment.scales_offset;
        if (segment.place == 0) {
            scales_transfer(transfer, &transfer->packed.scales, panel, segment.group, scales);
            scales_transfer(transfer, &transfer->packed.zero_points, panel, segment.group,
                            scales + PANEL_ROWS * layout->scale_size);
        }
        Columns columns = segment_columns(layout, &segment);
        for (size_t row = 0; row < layout_panel_rows(layout, panel); row++)
            words_transfer(transfer, codes + row * row_size, columns,
                           padding_find(layout, scales, row),
                           (uint32_t *)(start + segment.codes_offset) + row);
    }
}

static void transfer_run_part(void *context, size_t part, size_t parts)
{
    const Transfer *transfer = context;
    Span panels = qk_threads_share(transfer->layout.panels, 1, part, parts);
    for (size_t panel = panels.start; panel < panels.end; panel++)
        panel_transfer(transfer, panel);
}

static void transfer_run(Transfer *transfer, uint32_t threads)
{
    if (transfer->layout.segments)
        qk_threads_run(qk_threads_worth(transfer->layout.size, threads), transfer_run_part,
                       transfer);
}

/* The tensors that have one value for the whole matrix are kept in the header. */
static void tensor_scales_transfer(Transfer *transfer)
{
    LayoutHeader *header = &transfer->layout.header;
    const qk_packed *packed = &transfer->packed;
    bool is_shared = header->group_size == QK_GROUP_TENSOR;
    void *scale = is_shared ? packed->scales.data : packed->tensor_scale.data;
    if (scale)
        scale_transfer(transfer, QK_TYPE_FLOAT32, &header->tensor_scale, scale);
    if (is_shared && packed->zero_points.data)
        scale_transfer(transfer, QK_TYPE_UINT8, &header->tensor_zero_point,
                       packed->zero_points.data);
}

static qk_status transfer_check(Transfer *transfer, const qk_packed *packed,
                                const qk_options *given, qk_options *options)
{
    if (!packed)
        return QK_INVALID_ARGUMENT;
    transfer->packed = *packed;
    const LayoutHeader *header = &transfer->layout.header;
    Conversion matrix = {.rows = header->rows,
                         .columns = header->columns,
                         .format.group_size = header->group_size,
                         .scaled = {.mapping = header->mapping,
                                    .scaling = header->scaling,
                                    .code_bits = header->code_bits}};
    qk_status status = packed_check(transfer->packed, packed_describe(&matrix));
    if (status == QK_OK)
        status = options_read(given, options);
    return status == QK_OK && !qk_target_find(options->isa) ? QK_UNSUPPORTED : status;
}

static qk_status layout_of_format(const qk_format *given, uint64_t rows, uint64_t columns,
                                  Layout *layout)
{
    Conversion matrix = {.call.operation = QK_QUANTIZE, .rows = rows, .columns = columns};
    qk_status status = conversion_describe_format(given, &matrix);
    if (status != QK_OK)
        return status;
    const Scaled *format = &matrix.scaled;
    layout->header = (LayoutHeader){.signature = LAYOUT_SIGNATURE,
                                    .rows = rows,
                                    .columns = columns,
                                    .group_size = matrix.format.group_size,
                                    .kind = format->kind,
                                    .mapping = format->mapping,
                                    .scaling = format->scaling,
                                    .code_bits = format->code_bits,
                                    .padding = format->padding};
    for (uint32_t code = 0; format->code_bits == 4 && code < CODEBOOK_SHORT; code++)
        layout->header.elements[code] = scaled_find_element(format, &matrix.codebook, code);
    return qk_layout_describe(layout);
}

qk_status qk_weights_describe(const qk_format *format, uint64_t rows, uint64_t columns,
                              qk_weights *weights)
{
    Layout layout;
    qk_status status =
        weights ? layout_of_format(format, rows, columns, &layout) : QK_INVALID_ARGUMENT;
    if (status == QK_OK)
        *weights = (qk_weights){NULL, layout.size};
    return status;
}

qk_status qk_weights_prepare(const qk_format *format, uint64_t rows, uint64_t columns,
                             const qk_packed *packed, const qk_weights *weights,
                             const qk_options *options)
{
    if (!weights || !weights->data || (uintptr_t)weights->data % WORD_SIZE)
        return QK_INVALID_ARGUMENT;
    Transfer transfer = {.weights = weights->data};
    qk_options known_options = {0};
    qk_status status = layout_of_format(format, rows, columns, &transfer.layout);
    if (status == QK_OK)
        status = weights->size == transfer.layout.size
                     ? transfer_check(&transfer, packed, options, &known_options)
                     : QK_INVALID_TENSOR;
    if (status != QK_OK)
        return status;
    tensor_scales_transfer(&transfer);
    memcpy(transfer.weights, &transfer.layout.header, sizeof transfer.layout.header);
    transfer_run(&transfer, known_options.threads);
    return QK_OK;
}

qk_status qk_weights_restore(const qk_weights *weights, const qk_packed *packed,
                             const qk_options *options)
{
    Transfer transfer = {.restores = true};
    qk_options known_options = {0};
    qk_status status = qk_layout_read(weights, &transfer.layout);
    if (status == QK_OK)
        status = transfer_check(&transfer, packed, options, &known_options);
    if (status != QK_OK)
        return status;
    transfer.weights = weights->data;
    tensor_scales_transfer(&transfer);
    transfer_run(&transfer, known_options.threads);
    return QK_OK;
}
