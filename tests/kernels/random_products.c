#include "random_products.h"

#include "conversion_check.h"
#include "element_reference.h"
#include "random.h"
#include "random_formats.h"

#include <math.h>
#include <stdlib.h>

/* The codes of the scale 1 under MX and NV. The next power of two is 1 and 8 codes further. */
enum { MX_ONE = 127, NV_ONE = 0x38 };

static bool one_in(int count)
{
    return random_between(1, count) == 1;
}

static size_t tensor_count(const qk_tensor *tensor)
{
    return tensor->rows * tensor->columns;
}

qk_format random_weights_format(void)
{
    static const uint64_t group_sizes[] = {1, 5, 8, 16, 16, 24, 32, 32, 32, 33, 48, 64, 128};
    qk_format f = {.size = sizeof f};
    if (one_in(2)) {
        f.family = QK_FAMILY_INTEGER;
        f.word_bits = 4 * random_between(1, 2);
        f.scaling = QK_SCALING_FLOAT32;
        f.flags = random_bits() & QK_ZERO_POINTS;
        f.group_size = one_in(2)   ? (uint64_t)random_between(1, 300)
                       : one_in(2) ? QK_GROUP_ROW
                                   : QK_GROUP_TENSOR;
    } else {
        do
            f = random_packed_format();
        while (!f.scaling || (f.flags & QK_ZERO_POINTS) || !format_has_4_bits(&f));
    }
    if (!one_in(3))
        f.group_size = group_sizes[random_bits() % (sizeof group_sizes / sizeof *group_sizes)];
    return f;
}

static qk_tensor tensor_create(size_t rows, size_t columns, qk_type type)
{
    qk_tensor tensor = {calloc(rows * columns + 1, sizeof(float)), rows, columns, type, 0};
    if (!tensor.data)
        abort();
    return tensor;
}

/* The magnitude changes every few elements, so that a neighbour's scale is the wrong one. */
static void fill_ordinary(const qk_tensor *tensor)
{
    float scale = 0;
    for (size_t i = 0; i < tensor_count(tensor); i++) {
        scale = i % 11 ? scale : 0x1p-23F * (float)random_between(0, 8);
        reference_store(tensor, i, scale * (float)random_between(-(1 << 20), 1 << 20));
    }
}

static void fill_integers(const qk_tensor *tensor, int most)
{
    for (size_t i = 0; i < tensor_count(tensor); i++)
        reference_store(tensor, i, (float)random_between(-most, most));
}

/* Often in a row's first or last column, where a read beyond the next row would find it. */
static void add_specials(const qk_tensor *tensor)
{
    for (int left = random_between(0, 2); left > 0 && tensor_count(tensor); left--) {
        size_t row = random_bits() % tensor->rows, column = random_bits() % tensor->columns;
        column = one_in(2) ? column : one_in(2) ? 0 : tensor->columns - 1;
        reference_store(tensor, row * tensor->columns + column,
                        one_in(3)   ? NAN
                        : one_in(2) ? INFINITY
                                    : -INFINITY);
    }
}

static void weights_encode(const qk_conversion *decode, bool has_specials)
{
    fill_ordinary(&decode->output);
    if (has_specials)
        add_specials(&decode->output);
    qk_conversion encode = {.size = sizeof encode,
                            .operation = QK_ENCODE,
                            .format = decode->format,
                            .input = decode->output,
                            .packed = decode->packed};
    conversion_require(&encode, qk_convert(&encode, NULL) == QK_OK, "the weights are encoded");
}

/* One code in `rarity` may be NaN or infinite, and none if that is 0. */
static void fill_codes(const qk_conversion *decode, int rarity)
{
    bool is_finite[16];
    for (uint32_t code = 0; code < 16; code++)
        is_finite[code] = isfinite(element_value(decode->format, code));
    uint8_t *bytes = decode->packed.codes.data;
    for (size_t i = 0; i < tensor_count(&decode->packed.codes); i++) {
        bool takes_any = rarity && one_in(rarity);
        do
            bytes[i] = (uint8_t)random_bits();
        while (!takes_any && !(is_finite[bytes[i] % 16] && is_finite[bytes[i] / 16]));
    }
}

static void fill_extreme_bytes(const qk_tensor *tensor, const qk_format *f)
{
    uint32_t repeat = format_has_4_bits(f) ? 0x11 : 1, byte = 0;
    for (size_t i = 0; i < tensor_count(tensor); i++) {
        if (i == 0 || one_in(24))
            byte = repeat * element_code(f, one_in(2) ? INFINITY : -INFINITY, NULL);
        reference_store(tensor, i, (float)byte);
    }
}

/* From 1 to 4, or just above. */
static void fill_scales(const qk_conversion *decode, bool are_powers_of_two)
{
    const qk_format *f = decode->format;
    for (size_t i = 0; i < tensor_count(&decode->packed.scales); i++) {
        int exponent = random_between(0, 2),
            fraction = are_powers_of_two ? 0 : random_between(0, 7);
        float scale = format_is_mx(f)               ? (float)(MX_ONE + exponent)
                      : f->scaling == QK_SCALING_NV ? (float)(NV_ONE + 8 * exponent + fraction)
                      : are_powers_of_two           ? ldexpf(1, exponent)
                                                    : random_near(exponent);
        reference_store(&decode->packed.scales, i, scale);
    }
    if (f->scaling == QK_SCALING_NV)
        reference_store(&decode->packed.tensor_scale, 0,
                        are_powers_of_two ? 1 : fabsf(random_near(-3)));
}

static void weights_fill(const qk_conversion *decode, Contents contents)
{
    if (contents == ENCODED || (contents == SPECIALS && one_in(2))) {
        weights_encode(decode, contents == SPECIALS);
        return;
    }
    random_fill_packed(&decode->packed);
    fill_codes(decode, contents == SPECIALS ? 1 + (int)tensor_count(&decode->packed.codes) / 8 : 0);
    if (contents == ANY_BITS || (contents == ONE_HOT && one_in(4)))
        return;
    fill_scales(decode, contents == EXACT || contents == EXTREME);
    if (contents == EXTREME) {
        fill_extreme_bytes(&decode->packed.codes, decode->format);
        fill_extreme_bytes(&decode->packed.zero_points, decode->format);
    }
}

static void fill_one_hot(const qk_tensor *input)
{
    size_t first = random_bits();
    for (size_t row = 0; row < input->rows && input->columns; row++)
        reference_store(input, row * input->columns + (first + row) % input->columns, 1);
}

/* A largest magnitude of 127.5 makes a group's scale 1. It becomes 127, or -128 if negative. */
static void fill_for_exact_int8(const Product *product, bool is_extreme)
{
    const qk_tensor *input = &product->input;
    for (size_t i = 0, length; i < tensor_count(input); i += length) {
        length = input_group_length(product, i % input->columns);
        float largest = one_in(2) ? 127.5F : -127.5F, scale = one_in(4) ? 2 : 1;
        size_t peak = random_bits() % length;
        for (size_t j = 0; j < length; j++) {
            float value = is_extreme || j == peak ? largest : (float)random_between(-40, 40) / 2;
            reference_store(input, i + j, value * scale);
        }
    }
}

static void input_fill(const Product *product, Contents contents)
{
    bool is_exact = contents == EXACT || contents == EXTREME;
    if (contents == ONE_HOT)
        fill_one_hot(&product->input);
    else if (is_exact && product->activations == QK_ACTIVATIONS_INT8)
        fill_for_exact_int8(product, contents == EXTREME);
    else if (is_exact)
        fill_integers(&product->input, 7);
    else if (contents == ANY_BITS)
        random_fill_values(&product->input, product->decode.format);
    else
        fill_ordinary(&product->input);
    if (contents == SPECIALS)
        add_specials(&product->input);
}

/* The largest power of two, up to 1, that divides every finite element. */
static double element_unit(const qk_format *f)
{
    double unit = 1;
    for (uint32_t code = 0; code < 16; code++) {
        while (fmod(element_value(f, code), unit) > 0 || fmod(element_value(f, code), unit) < 0)
            unit /= 2;
    }
    return unit;
}

Product random_product(const qk_format *format, ProductShape shape, Contents contents)
{
    Product product = {
        .decode =
            conversion_create(QK_DECODE, format, shape.outputs, shape.columns, 0, QK_TYPE_FLOAT32),
        .input = tensor_create(shape.inputs, shape.columns, random_type()),
        .output_type = random_type(),
        .unit = contents == EXACT || contents == EXTREME ? element_unit(format) : 0,
    };
    if (format_takes_int8(format) && contents != ONE_HOT && !one_in(3))
        product.activations = QK_ACTIVATIONS_INT8;
    if (contents != ONE_HOT && one_in(2))
        product.bias = tensor_create(1, shape.outputs, random_type());
    if (product.unit > 0)
        fill_integers(&product.bias, 100);
    else
        fill_ordinary(&product.bias);
    if (contents == SPECIALS)
        add_specials(&product.bias);
    weights_fill(&product.decode, contents);
    input_fill(&product, contents);
    return product;
}

void product_destroy(Product *product)
{
    conversion_destroy(&product->decode);
    free(product->input.data);
    free(product->bias.data);
}
