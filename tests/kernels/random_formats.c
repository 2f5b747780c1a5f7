#include "random_formats.h"

#include "element_reference.h"
#include "random.h"
#include "scaled_reference.h"

#include <math.h>

#define PICK(array) ((array)[random_bits() % (sizeof(array) / sizeof *(array))])

static const uint32_t SPECIALS[] = {0, QK_FLOAT_ONE_NAN, QK_FLOAT_ALL_FINITE,
                                    QK_FLOAT_UNSIGNED_ZERO};
static float entries[256];

static bool one_in(int count)
{
    return random_between(1, count) == 1;
}

static void draw_float_element(qk_format *f)
{
    int bits = one_in(3) ? 4 : one_in(2) ? 8 : random_between(5, 7);
    f->family = QK_FAMILY_FLOAT;
    f->exponent_bits = random_between(2, bits - 2);
    f->fraction_bits = bits - 1 - f->exponent_bits;
    f->flags = PICK(SPECIALS) | (random_bits() & QK_FLOAT_SATURATE);
}

/* Sixteenths have midpoints that values can hit. Some codebooks lie on one side of zero. */
static void draw_codebook(qk_format *f)
{
    static const int counts[] = {2, 3, 15, 16, 16, 16, 17, 255, 256};
    int count = one_in(3) ? random_between(2, 256) : PICK(counts);
    bool is_coarse = one_in(2);
    float entry = (float)random_between(-3 * count, count / 2) / 16;
    float scale = one_in(4) ? ldexpf(1, random_between(-100, 100)) : 1;
    for (int i = 0; i < count; i++) {
        entries[i] = entry * scale;
        entry += is_coarse ? (float)random_between(1, 4) / 16 : fabsf(random_near(-3));
    }
    f->family = QK_FAMILY_CODEBOOK;
    f->entries = entries;
    f->entry_count = (uint64_t)count;
}

static uint64_t random_group_size(qk_scaling scaling)
{
    switch (random_between(0, 9)) {
    case 0:
        return QK_GROUP_ROW;
    case 1:
        return scaling == QK_SCALING_FLOAT32 ? QK_GROUP_TENSOR : QK_GROUP_ROW - 1;
    case 2:
        return (uint64_t)random_between(1, 5000);
    case 3:
    case 4:
        return (uint64_t)random_between(1, one_in(2) ? 9 : 140);
    case 5:
        return one_in(2) ? 1U << random_between(0, 12) : 8 * (uint64_t)random_between(1, 40);
    default:
        return 16U << random_between(0, 3);
    }
}

qk_format random_packed_format(void)
{
    static const qk_scaling scalings[] = {
        QK_SCALING_NONE,    QK_SCALING_MX_FLOOR, QK_SCALING_MX_EVEN, QK_SCALING_MX_RCEIL,
        QK_SCALING_MX_CEIL, QK_SCALING_NV,       QK_SCALING_NV,      QK_SCALING_FLOAT32,
        QK_SCALING_FLOAT32, QK_SCALING_FLOAT32,  QK_SCALING_FLOAT32, QK_SCALING_FLOAT32};
    qk_format f = {.size = sizeof f, .scaling = PICK(scalings)};
    f.group_size = random_group_size(f.scaling);
    if (f.scaling == QK_SCALING_FLOAT32 && one_in(3)) {
        draw_codebook(&f);
        return f;
    }
    if (f.scaling == QK_SCALING_NONE || f.scaling == QK_SCALING_NV || one_in(2)) {
        draw_float_element(&f);
    } else {
        f.family = QK_FAMILY_INTEGER;
        f.word_bits = one_in(3) ? 4 * random_between(1, 2) : random_between(2, 8);
    }
    if (f.scaling == QK_SCALING_FLOAT32)
        f.flags |= random_bits() & QK_ZERO_POINTS;
    if (f.scaling == QK_SCALING_NV && one_in(2))
        f.tensor_scale =
            one_in(2) ? 1 : fabsf(random_near(one_in(2) ? -4 : random_between(-120, 127)));
    return f;
}

qk_format random_unscaled_format(void)
{
    static const qk_family families[] = {QK_FAMILY_FLOAT, QK_FAMILY_FLOAT, QK_FAMILY_FIXED,
                                         QK_FAMILY_POSIT, QK_FAMILY_TABLE};
    qk_format f = {.size = sizeof f, .family = PICK(families)};
    if (f.family == QK_FAMILY_FLOAT) {
        f.exponent_bits = random_between(2, 8);
        f.flags = (f.exponent_bits < 8 ? PICK(SPECIALS) : 0) | (random_bits() & QK_FLOAT_SATURATE);
        f.fraction_bits =
            random_between(f.flags & QK_FLOAT_UNSIGNED_ZERO ? 1 : 0, one_in(2) ? 3 : 23);
    } else if (f.family == QK_FAMILY_FIXED) {
        f.word_bits = random_between(1, 34);
        f.fraction_bits = random_between(-8, 30);
        f.flags = random_bits() & (QK_FIXED_CLAMP | QK_FIXED_SYMMETRIC);
    } else if (f.family == QK_FAMILY_POSIT) {
        f.word_bits = random_between(2, 16);
        f.exponent_bits = random_between(0, 4);
    } else {
        f.entries = entries;
        f.entry_count = (uint64_t)random_between(0, one_in(4) ? 256 : 12);
        for (size_t i = 0; i < f.entry_count; i++)
            entries[i] = fabsf(random_near(random_between(-4, 4)));
    }
    return f;
}

qk_type random_type(void)
{
    return one_in(2) ? QK_TYPE_FLOAT32 : one_in(2) ? QK_TYPE_BFLOAT16 : QK_TYPE_FLOAT16;
}

/* An element's value, or halfway to the next. The ends are frequent, so that the scale is exact. */
static float random_tie(const qk_format *f)
{
    uint32_t code = random_bits() % (f->entry_count ? (uint32_t)f->entry_count : 256);
    float value = element_value(f, code) / 2 + element_value(f, code + one_in(2)) / 2;
    if (isfinite(value) && !one_in(6))
        return value;
    return one_in(2) ? element_high(f) : element_low(f);
}

typedef enum { ORDINARY, TIES, OUTLIERS, ONE_SIGN, ZEROS, ANYTHING } Spread;

static float random_spread_value(const qk_format *f, Spread spread, int exponent)
{
    static const float rare[] = {INFINITY, -INFINITY, NAN, 3.4028235e38F, -3.4028235e38F};
    float value = random_near(exponent - random_between(0, one_in(4) ? 20 : 4));
    switch (spread) {
    case TIES:
        return f->scaling ? ldexpf(random_tie(f), exponent) : value;
    case OUTLIERS:
        return !one_in(50) ? value : one_in(2) ? PICK(rare) : random_near(exponent + 12);
    case ONE_SIGN:
        return exponent % 2 ? fabsf(value) : -fabsf(value);
    case ZEROS:
        return one_in(200) ? ldexpf(value, -20) : copysignf(0, value);
    case ANYTHING:
        return random_value(exponent - 8, exponent);
    default:
        return value;
    }
}

static int random_exponent(void)
{
    if (!one_in(4))
        return random_between(-8, 8);
    return one_in(2)   ? random_between(-130, 130)
           : one_in(2) ? random_between(-130, -110)
                       : random_between(120, 130);
}

/* Most tensors are finite, since one NaN hides all else where a whole tensor shares a scale. */
void random_fill_values(const qk_tensor *tensor, const qk_format *format)
{
    static const Spread finite[] = {ORDINARY, ORDINARY, TIES, TIES, ONE_SIGN, ZEROS};
    bool is_wild = one_in(format->scaling ? 4 : 2), is_uniform = one_in(2);
    Spread spread = ORDINARY;
    int exponent = 0;
    for (size_t i = 0, left = 0; i < tensor->rows * tensor->columns; i++, left--) {
        if (left == 0) {
            left = is_uniform ? SIZE_MAX : 16 * (size_t)random_between(1, 12);
            spread = !is_wild || one_in(3) ? PICK(finite) : one_in(2) ? OUTLIERS : ANYTHING;
            exponent = random_exponent();
            exponent = tensor->type == QK_TYPE_FLOAT16 ? exponent / 6 : exponent;
        }
        reference_store(tensor, i, random_spread_value(format, spread, exponent));
    }
}

static void random_fill(const qk_tensor *tensor)
{
    for (size_t i = 0; i < tensor->rows * tensor->columns; i++)
        reference_store(tensor, i,
                        tensor->type == QK_TYPE_UINT8 ? (float)(random_bits() & 0xff)
                                                      : random_value(-12, 12));
}

void random_fill_packed(const qk_packed *packed)
{
    random_fill(&packed->codes);
    random_fill(&packed->scales);
    random_fill(&packed->zero_points);
    random_fill(&packed->tensor_scale);
}
