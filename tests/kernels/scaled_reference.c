#include "scaled_reference.h"

#include "element_reference.h"
#include "reference.h"

#include "simd/scalar.h"

#include "formats/describe.h"
#include "formats/noise.h"

#include <float.h>
#include <math.h>

#define FLOAT_FORMAT(exponent, fraction, flag)                                                     \
    {                                                                                              \
        .family = QK_FAMILY_FLOAT, .flags = (flag), .exponent_bits = (exponent),                   \
        .fraction_bits = (fraction)                                                                \
    }

static const qk_format E4M3 = FLOAT_FORMAT(4, 3, QK_FLOAT_ONE_NAN);
static const qk_format FLOAT16 = FLOAT_FORMAT(5, 10, 0);
static const qk_format BFLOAT16 = FLOAT_FORMAT(8, 7, 0);

static size_t code_bits(const qk_format *f)
{
    if (f->family == QK_FAMILY_INTEGER)
        return (size_t)f->word_bits;
    if (f->family == QK_FAMILY_CODEBOOK)
        return f->entry_count <= 16 ? 4 : 8;
    return 1 + f->exponent_bits + f->fraction_bits == 4 ? 4 : 8;
}

qk_tensor *conversion_tensor(qk_conversion *c, size_t which)
{
    qk_tensor *tensors[TENSORS] = {&c->input,
                                   &c->output,
                                   &c->packed.codes,
                                   &c->packed.scales,
                                   &c->packed.zero_points,
                                   &c->packed.tensor_scale};
    return tensors[which];
}

bool conversion_writes(const qk_conversion *c, size_t which)
{
    return c->operation == QK_ENCODE ? which > OUTPUT : which == OUTPUT;
}

size_t reference_tensor_bytes(const qk_tensor *tensor)
{
    size_t size = tensor->type == QK_TYPE_FLOAT32 ? 4 : tensor->type == QK_TYPE_UINT8 ? 1 : 2;
    return tensor->rows * tensor->columns * size;
}

static const qk_format *narrow_format(qk_type type)
{
    return type == QK_TYPE_FLOAT16 ? &FLOAT16 : &BFLOAT16;
}

float reference_load(const qk_tensor *tensor, size_t index)
{
    if (tensor->type == QK_TYPE_FLOAT32)
        return ((const float *)tensor->data)[index];
    if (tensor->type == QK_TYPE_UINT8)
        return ((const uint8_t *)tensor->data)[index];
    return element_value(narrow_format(tensor->type), ((const uint16_t *)tensor->data)[index]);
}

void reference_store(const qk_tensor *tensor, size_t index, float value)
{
    if (tensor->type == QK_TYPE_FLOAT32)
        ((float *)tensor->data)[index] = value;
    else if (tensor->type == QK_TYPE_UINT8)
        ((uint8_t *)tensor->data)[index] = (uint8_t)value;
    else
        ((uint16_t *)tensor->data)[index] =
            (uint16_t)element_code(narrow_format(tensor->type), value, NULL);
}

size_t reference_first_difference(const qk_tensor *a, const qk_tensor *b)
{
    size_t size = reference_tensor_bytes(a);
    if (size == 0 || memcmp(a->data, b->data, size) == 0)
        return SIZE_MAX;
    for (size_t i = 0; i < a->rows * a->columns; i++) {
        if (!floats_are_same(reference_load(a, i), reference_load(b, i)))
            return i;
    }
    return SIZE_MAX;
}

/* Where bit `bit` of a column's code lies among the bits of all the codes. */
static size_t code_bit_position(const qk_conversion *c, size_t row, size_t column, size_t bit)
{
    size_t width = code_bits(c->format);
    if (c->format->family == QK_FAMILY_CODEBOOK && width == 4)
        column = column % 2 ? column - 1 : column + 1;
    return row * c->packed.codes.columns * 8 + column * width + bit;
}

static uint32_t code_read(const qk_conversion *c, size_t row, size_t column)
{
    const uint8_t *bytes = c->packed.codes.data;
    uint32_t code = 0;
    for (size_t bit = 0; bit < code_bits(c->format); bit++) {
        size_t position = code_bit_position(c, row, column, bit);
        code |= (uint32_t)(bytes[position / 8] >> position % 8 & 1) << bit;
    }
    return code;
}

/* Into bits that are zero. */
static void code_write(const qk_conversion *c, size_t row, size_t column, uint32_t code)
{
    uint8_t *bytes = c->packed.codes.data;
    for (size_t bit = 0; bit < code_bits(c->format); bit++) {
        size_t position = code_bit_position(c, row, column, bit);
        bytes[position / 8] |= (uint8_t)((code >> bit & 1) << position % 8);
    }
}

/* With max >= 0 >= min. A NaN makes all three NaN. */
typedef struct {
    float min, max, amax;
} Range;

static Range range_measure(const qk_tensor *input, size_t first, size_t count)
{
    Range range = {0, 0, 0};
    for (size_t i = first; i < first + count; i++) {
        float x = reference_load(input, i);
        if (isnan(x))
            return (Range){NAN, NAN, NAN};
        range = (Range){x < range.min ? x : range.min, x > range.max ? x : range.max,
                        fmaxf(fabsf(x), range.amax)};
    }
    return range;
}

static float finite_or_nan(float x)
{
    return isfinite(x) ? x : NAN;
}

/* Infinity counts as 2^128, as its bits say. */
static int log2_floor(double x)
{
    return x == 0 ? -1000 : isinf(x) ? 128 : ilogb(x);
}

static int log2_ceil(double x)
{
    return log2_floor(x) + (isfinite(x) && x > ldexp(1, log2_floor(x)));
}

static int mx_exponent(const qk_format *f, float amax)
{
    int emax = log2_floor(element_high(f));
    if (f->scaling == QK_SCALING_MX_FLOOR)
        return log2_floor(amax) - emax;
    if (f->scaling == QK_SCALING_MX_CEIL)
        return log2_ceil(amax) - emax;
    if (f->scaling == QK_SCALING_MX_RCEIL)
        return log2_ceil(amax / element_high(f));
    int precision = f->family == QK_FAMILY_FLOAT ? f->fraction_bits : f->word_bits - 2;
    /* Above the least scale, a subnormal is rounded as its bits are. */
    int exponent = amax > 0x1p-127F && amax < 0x1p-126F ? -126 : log2_floor(amax);
    double step = ldexp(1, exponent - precision);
    return log2_floor(floor(amax / step + 0.5) * step) - emax;
}

/* As the tensors hold them: each is a code, or a float32 scale. */
typedef struct {
    float scale, zero_point, tensor_scale;
} Group;

static void group_choose_linear(const qk_format *f, Range range, Group *group)
{
    float low = element_low(f), width = element_high(f) - low, span = range.max - range.min;
    float scale = !(f->flags & QK_ZERO_POINTS) ? range.amax / (width / 2)
                  : isinf(span)                ? (range.max / 2 - range.min / 2) / (width / 2)
                                               : span / width;
    group->scale = scale == 0 ? 0x1p-23F : finite_or_nan(scale);
    float zero = scale == 0 || !isfinite(scale) ? 0 : low - range.min / scale;
    group->zero_point = (float)element_code(f, zero, NULL);
}

static Group group_choose(const qk_format *f, Range range, float tensor_scale)
{
    Group group = {0, 0, tensor_scale};
    if (format_is_mx(f)) {
        group.scale = isnan(range.amax)
                          ? 255
                          : fminf(fmaxf((float)mx_exponent(f, range.amax), -127), 127) + 127;
    } else if (f->scaling == QK_SCALING_NV) {
        float scale = range.amax / element_high(f) / tensor_scale;
        group.scale =
            (float)(isnan(scale) ? 0x7f
                                 : element_code(&E4M3, fminf(fmaxf(scale, 0x1p-6F), 448), NULL));
    } else if (f->family == QK_FAMILY_CODEBOOK) {
        float largest = fmaxf(fabsf(f->entries[0]), fabsf(f->entries[f->entry_count - 1]));
        group.scale = isfinite(range.amax) ? fminf(range.amax / largest, FLT_MAX) : NAN;
    } else if (f->scaling == QK_SCALING_FLOAT32) {
        group_choose_linear(f, range, &group);
    }
    return group;
}

static float group_scale(const qk_format *f, Group group)
{
    if (format_is_mx(f))
        return group.scale == 255 ? NAN : ldexpf(1, (int)group.scale - 127);
    if (f->scaling == QK_SCALING_NV)
        return group.tensor_scale * element_value(&E4M3, (uint32_t)group.scale);
    return f->scaling == QK_SCALING_NONE ? 1 : group.scale;
}

static uint32_t group_encode(const qk_format *f, Group group, float x, const uint32_t *noise)
{
    float scale = group_scale(f, group);
    if (isnan(scale))
        return 0;
    if (f->scaling == QK_SCALING_NV)
        x *= 1 / group.tensor_scale / element_value(&E4M3, (uint32_t)group.scale);
    else if (f->family == QK_FAMILY_CODEBOOK)
        x *= 1 / fmaxf(scale, 1e-38F);
    else if (f->scaling != QK_SCALING_NONE)
        x /= scale;
    if (f->flags & QK_ZERO_POINTS)
        x += element_value(f, (uint32_t)group.zero_point);
    return element_code(f, x, noise);
}

static float group_decode(const qk_format *f, Group group, uint32_t code)
{
    float zero = f->flags & QK_ZERO_POINTS ? element_value(f, (uint32_t)group.zero_point) : 0;
    return (element_value(f, code) - zero) * group_scale(f, group);
}

static float unscaled_round(const qk_format *f, float x, const uint32_t *noise)
{
    if (isnan(x))
        return x;
    if (f->family == QK_FAMILY_FLOAT)
        return element_value(f, element_code(f, x, noise));
    if (f->family == QK_FAMILY_POSIT)
        return reference_ieee_posit(x, f->word_bits, f->exponent_bits);
    if (f->family == QK_FAMILY_TABLE)
        return x == 0 ? x : reference_table(x, f->entries, NULL, f->entry_count, 1);
    float steps = ldexpf(fabsf(x), f->fraction_bits);
    Direction direction = !noise                                      ? ROUND_NEAREST
                          : noise_draw(noise) < steps - floorf(steps) ? ROUND_UP
                                                                      : ROUND_DOWN;
    return reference_ieee_fixed(x, f->word_bits, f->fraction_bits, f->flags, direction);
}

static const qk_tensor *values_of(const qk_conversion *c)
{
    return c->operation == QK_DECODE ? &c->output : &c->input;
}

static void element_convert(const qk_conversion *c, Group group, size_t index)
{
    const qk_format *f = c->format;
    size_t row = index / values_of(c)->columns, column = index % values_of(c)->columns;
    if (c->operation == QK_DECODE) {
        reference_store(&c->output, index, group_decode(f, group, code_read(c, row, column)));
        return;
    }
    uint32_t bits = noise_of_element(noise_key_from_seed(c->seed), index);
    const uint32_t *noise = c->flags & QK_STOCHASTIC ? &bits : NULL;
    float x = reference_load(&c->input, index);
    if (c->operation == QK_ENCODE)
        code_write(c, row, column, group_encode(f, group, x, noise));
    else if (f->scaling == QK_SCALING_NONE)
        reference_store(&c->output, index, unscaled_round(f, x, noise));
    else
        reference_store(&c->output, index,
                        group_decode(f, group, group_encode(f, group, x, noise)));
}

static void group_convert(const qk_conversion *c, float tensor_scale, size_t number, size_t first,
                          size_t count)
{
    const qk_tensor *scales = &c->packed.scales, *zero_points = &c->packed.zero_points;
    Group group = {0, 0, tensor_scale};
    if (c->operation == QK_DECODE) {
        group.scale = scales->data ? reference_load(scales, number) : 0;
        group.zero_point = zero_points->data ? reference_load(zero_points, number) : 0;
    } else if (c->format->scaling != QK_SCALING_NONE) {
        group = group_choose(c->format, range_measure(&c->input, first, count), tensor_scale);
        if (scales->data)
            reference_store(scales, number, group.scale);
        if (zero_points->data)
            reference_store(zero_points, number, group.zero_point);
    }
    for (size_t i = first; i < first + count; i++)
        element_convert(c, group, i);
}

static float tensor_scale_convert(const qk_conversion *c)
{
    if (c->operation == QK_DECODE)
        return reference_load(&c->packed.tensor_scale, 0);
    float scale = c->format->tensor_scale;
    if (scale == 0) {
        float amax = range_measure(&c->input, 0, c->input.rows * c->input.columns).amax;
        scale = finite_or_nan(amax / (448 * element_high(c->format)));
        scale = scale < 0x1p-120F ? 0x1p-120F : scale;
    }
    if (c->operation == QK_ENCODE)
        reference_store(&c->packed.tensor_scale, 0, scale);
    return scale;
}

static void codes_start(const qk_conversion *c)
{
    const qk_format *f = c->format;
    size_t size = reference_tensor_bytes(&c->packed.codes);
    if (size > 0)
        memset(c->packed.codes.data, 0, size);
    if (f->family == QK_FAMILY_CODEBOOK && code_bits(f) == 4 && c->input.columns % 2) {
        for (size_t row = 0; row < c->input.rows; row++)
            code_write(c, row, c->input.columns, element_code(f, 0, NULL));
    }
}

void reference_convert(const qk_conversion *conversion)
{
    const qk_format *f = conversion->format;
    size_t rows = values_of(conversion)->rows, columns = values_of(conversion)->columns;
    float tensor_scale = f->scaling == QK_SCALING_NV ? tensor_scale_convert(conversion) : 0;
    if (conversion->operation == QK_ENCODE)
        codes_start(conversion);
    if (f->scaling == QK_SCALING_NONE || f->group_size == QK_GROUP_TENSOR) {
        group_convert(conversion, tensor_scale, 0, 0, rows * columns);
        return;
    }
    size_t number = 0;
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0, count; column < columns; column += count) {
            count = f->group_size < columns - column ? f->group_size : columns - column;
            group_convert(conversion, tensor_scale, number++, row * columns + column, count);
        }
    }
}

qk_packed reference_packed_describe(const qk_format *format, uint64_t rows, uint64_t columns)
{
    qk_packed packed = {0};
    packed.codes = (qk_tensor){NULL, rows, (columns * code_bits(format) + 7) / 8, QK_TYPE_UINT8, 0};
    if (format->scaling == QK_SCALING_NONE)
        return packed;
    uint64_t groups = columns / format->group_size + (columns % format->group_size > 0);
    qk_tensor bytes = {NULL, rows, groups, QK_TYPE_UINT8, 0};
    if (format->group_size == QK_GROUP_TENSOR)
        bytes.rows = bytes.columns = 1;
    packed.scales = bytes;
    if (format->scaling == QK_SCALING_FLOAT32)
        packed.scales.type = QK_TYPE_FLOAT32;
    if (format->flags & QK_ZERO_POINTS)
        packed.zero_points = bytes;
    if (format->scaling == QK_SCALING_NV)
        packed.tensor_scale = (qk_tensor){NULL, 1, 1, QK_TYPE_FLOAT32, 0};
    return packed;
}
