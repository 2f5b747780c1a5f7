/*
 * qk_matmul. The input's rows are taken in passes, which bound the memory, and a pass is divided
 * into chunks whose sums fit the nearest caches. A pass first copies its rows in the order that the
 * loops read them. Then the threads share the pairs of a chunk and a panel.
 */
#define QK_BUILDING
#include "qk.h"

#include "cpu/options.h"
#include "cpu/target.h"
#include "formats/conversion.h"
#include "matmul/kernels.h"
#include "matmul/pool.h"

#include <math.h>
#include <stdlib.h>

enum {
    LINE_SIZE = 64,
    CHUNK_MOST_ROWS = 144,
    CHUNK_ROWS_UNIT = 12, /* a multiple of each loop's tile */
    PASS_MOST_CHUNKS = 8,
    COPY_PART_ROWS = 8,
    PART_PRODUCTS = 1 << 20, /* of one weight and one input */
    /* Below these, another thread would take longer to join than it saves. */
    THREAD_LEAST_PRODUCTS = 1 << 17,
    LEAST_SHARED_INPUTS = 1 << 15,
};

typedef struct {
    qk_product call;
    qk_options options;
    Layout layout;
    const Target *target;
    MatmulKernels kernels;
    Scaled int8;
    size_t block_size; /* of a FloatBlock or an Int8Block */
    size_t row_blocks;
    size_t chunk_rows;
    Span pass; /* rows of the input */
    uint8_t *inputs;
} Product;

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static void values_read(const Product *product, const qk_tensor *tensor, size_t first, size_t count,
                        float *values)
{
    if (tensor->type == QK_TYPE_FLOAT32)
        memcpy(values, (const float *)tensor->data + first, count * sizeof *values);
    else
        product->target->widen(tensor->type, (const uint16_t *)tensor->data + first, values, count);
}

static void values_write(const Product *product, const float *values, size_t first, size_t count)
{
    const qk_tensor *output = &product->call.output;
    if (output->type == QK_TYPE_FLOAT32)
        memcpy((float *)output->data + first, values, count * sizeof *values);
    else
        product->target->narrow(output->type, values, (uint16_t *)output->data + first, count);
}

static Span chunk_span(const Product *product, size_t chunk)
{
    size_t start = product->pass.start + chunk * product->chunk_rows;
    return (Span){start, least(start + product->chunk_rows, product->pass.end)};
}

static uint8_t *chunk_inputs(const Product *product, Span chunk)
{
    return product->inputs +
           (chunk.start - product->pass.start) * product->row_blocks * product->block_size;
}

static void block_read(const Product *product, size_t row, size_t segments, Segment *segment,
                       FloatBlock *block)
{
    const Layout *layout = &product->layout;
    for (size_t i = 0; i < segments; i++, segment_advance(layout, segment)) {
        Columns columns = segment_columns(layout, segment);
        float *values = block->values + i * layout->segment_columns;
        if (columns.count < layout->segment_columns)
            memset(values, 0, layout->segment_columns * sizeof *values);
        values_read(product, &product->call.input,
                    row * (size_t)layout->header.columns + columns.first, columns.count, values);
    }
}

static void row_copy(const Product *product, size_t row)
{
    const Layout *layout = &product->layout;
    Span chunk = chunk_span(product, (row - product->pass.start) / product->chunk_rows);
    Segment segment = segment_first(layout);
    for (size_t block = 0; block < product->row_blocks; block++) {
        size_t index = block * (chunk.end - chunk.start) + row - chunk.start;
        void *target = chunk_inputs(product, chunk) + index * product->block_size;
        size_t segments = least(layout->segments - block * BLOCK_SEGMENTS, BLOCK_SEGMENTS);
        if (product->call.activations == QK_ACTIVATIONS_FLOAT) {
            block_read(product, row, segments, &segment, target);
        } else {
            FloatBlock floats;
            block_read(product, row, segments, &segment, &floats);
            product->kernels.quantize(&product->int8, &floats, layout->segment_columns, segments,
                                      target);
        }
    }
}

static void pass_copy_part(void *context, size_t part, size_t parts)
{
    (void)parts;
    const Product *product = context;
    size_t start = product->pass.start + part * COPY_PART_ROWS;
    for (size_t row = start; row < least(start + COPY_PART_ROWS, product->pass.end); row++)
        row_copy(product, row);
}

static void sums_write(const Product *product, Span chunk, size_t panel, float (*sums)[PANEL_ROWS])
{
    size_t first = panel * PANEL_ROWS, count = layout_panel_rows(&product->layout, panel);
    float bias[PANEL_ROWS] = {0};
    if (product->call.bias.data)
        values_read(product, &product->call.bias, first, count, bias);
    for (size_t row = chunk.start; row < chunk.end; row++, sums++) {
        for (size_t i = 0; i < PANEL_ROWS; i++)
            (*sums)[i] += bias[i];
        values_write(product, *sums, row * (size_t)product->layout.header.rows + first, count);
    }
}

static void panel_multiply(const Product *product, Span chunk, size_t panel)
{
    const Layout *layout = &product->layout;
    const uint8_t *weights = product->call.weights.data;
    _Alignas(LINE_SIZE) float sums[CHUNK_MOST_ROWS][PANEL_ROWS];
    PanelProduct work = {.layout = layout,
                         .panel = weights + layout_panel_offset(layout, panel),
                         .size_left = layout->size - layout_panel_offset(layout, panel),
                         .inputs = chunk_inputs(product, chunk),
                         .rows = chunk.end - chunk.start,
                         .sums = sums};
    memset(sums, 0, work.rows * sizeof *sums);
    if (product->call.activations == QK_ACTIVATIONS_FLOAT)
        product->kernels.multiply_floats(&work);
    else
        product->kernels.multiply_int8(&work);
    sums_write(product, chunk, panel, sums);
}

static size_t pass_count_pairs(const Product *product)
{
    return groups_count(product->pass.end - product->pass.start, product->chunk_rows) *
           product->layout.panels;
}

static void pass_multiply_part(void *context, size_t part, size_t parts)
{
    const Product *product = context;
    size_t panels = product->layout.panels;
    Span pairs = qk_threads_share(pass_count_pairs(product), 1, part, parts);
    for (size_t pair = pairs.start; pair < pairs.end; pair++)
        panel_multiply(product, chunk_span(product, pair / panels), pair % panels);
}

/* Each thread gets one part, and more once they are long enough to repay a start in memory. */
static size_t pass_count_parts(const Product *product, uint32_t threads)
{
    size_t rows = product->pass.end - product->pass.start;
    double products = (double)rows * (double)product->layout.header.columns *
                      (double)(product->layout.panels * PANEL_ROWS);
    double busy_threads = fmin(threads, products / (double)THREAD_LEAST_PRODUCTS);
    double parts = fmax(busy_threads, products / (double)PART_PRODUCTS);
    return (size_t)fmin(fmax(parts, 1), (double)pass_count_pairs(product));
}

static void pass_run(Product *product)
{
    const Layout *layout = &product->layout;
    size_t rows = product->pass.end - product->pass.start;
    size_t inputs = rows * (size_t)layout->header.columns;
    uint32_t threads = product->options.threads, flags = product->options.flags;
    qk_pool_run(inputs < LEAST_SHARED_INPUTS ? 1 : threads, flags, pass_copy_part, product,
                groups_count(rows, COPY_PART_ROWS));
    qk_pool_run(threads, flags, pass_multiply_part, product, pass_count_parts(product, threads));
}

/* Of about one size, so that no chunk decodes the weights for only a few rows. */
static size_t chunk_choose_rows(size_t rows)
{
    size_t even_share = groups_count(rows, groups_count(rows, CHUNK_MOST_ROWS));
    return groups_count(even_share, CHUNK_ROWS_UNIT) * CHUNK_ROWS_UNIT;
}

static qk_status product_run(Product *product)
{
    size_t rows = (size_t)product->call.input.rows;
    if (rows == 0 || product->layout.panels == 0)
        return QK_OK;
    product->chunk_rows = chunk_choose_rows(rows);
    product->row_blocks = groups_count(product->layout.segments, BLOCK_SEGMENTS);
    product->block_size =
        product->call.activations == QK_ACTIVATIONS_FLOAT ? sizeof(FloatBlock) : sizeof(Int8Block);
    size_t pass_rows = least(rows, PASS_MOST_CHUNKS * product->chunk_rows);
    if (!shape_is_valid(pass_rows, (uint64_t)product->row_blocks * product->block_size))
        return QK_OUT_OF_MEMORY;
    uint8_t *memory = malloc(pass_rows * product->row_blocks * product->block_size + LINE_SIZE);
    if (!memory)
        return QK_OUT_OF_MEMORY;
    product->inputs = memory + (0 - (uintptr_t)memory) % LINE_SIZE;
    for (size_t row = 0; row < rows; row += pass_rows) {
        product->pass = (Span){row, least(row + pass_rows, rows)};
        pass_run(product);
    }
    free(memory);
    return QK_OK;
}

static qk_status product_check(const qk_product *call, const Layout *layout)
{
    if (call->activations != QK_ACTIVATIONS_FLOAT &&
        (call->activations != QK_ACTIVATIONS_INT8 || !layout_has_integers(layout)))
        return QK_UNSUPPORTED;
    qk_status status = values_check(call->input, call->input.rows, layout->header.columns);
    if (status == QK_OK)
        status = call->bias.type ? values_check(call->bias, 1, layout->header.rows)
                                 : tensor_check(call->bias, (qk_tensor){0});
    return status == QK_OK ? values_check(call->output, call->input.rows, layout->header.rows)
                           : status;
}

qk_status qk_matmul(const qk_product *given, const qk_options *options)
{
    Product product = {0};
    qk_product *call = &product.call;
    qk_status status = versioned_read(given, sizeof *call, call, sizeof *call);
    if (status == QK_OK)
        status = qk_layout_read(&call->weights, &product.layout);
    if (status == QK_OK)
        status = product_check(call, &product.layout);
    if (status == QK_OK)
        status = options_read(options, &product.options);
    if (status != QK_OK)
        return status;
    product.target = qk_target_find(product.options.isa);
    if (!product.target)
        return QK_UNSUPPORTED;
    product.kernels = qk_matmul_kernels_find(product.options.isa);
    scaled_describe_integer(&(qk_format){.word_bits = 8, .scaling = QK_SCALING_FLOAT32},
                            &product.int8);
    return product_run(&product);
}
