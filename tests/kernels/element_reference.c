#include "element_reference.h"

#include <assert.h>
#include <math.h>
#include <stddef.h>

double noise_draw(const uint32_t *noise)
{
    return (*noise >> 8) / 0x1p24;
}

static bool goes_up(double fraction, bool is_odd, const uint32_t *noise)
{
    return noise ? noise_draw(noise) < fraction : fraction > 0.5 || (fraction == 0.5 && is_odd);
}

static uint32_t float_sign(const qk_format *f)
{
    return 1U << (f->exponent_bits + f->fraction_bits);
}

static int float_bias(const qk_format *f)
{
    return (1 << (f->exponent_bits - 1)) - (f->flags & QK_FLOAT_UNSIGNED_ZERO ? 0 : 1);
}

static uint32_t float_last_code(const qk_format *f)
{
    if (f->flags & (QK_FLOAT_ALL_FINITE | QK_FLOAT_UNSIGNED_ZERO))
        return float_sign(f) - 1;
    return float_sign(f) - 1 - (f->flags & QK_FLOAT_ONE_NAN ? 1 : 1U << f->fraction_bits);
}

/* As if the codes had no sign, no special values and no end. */
static double float_magnitude(const qk_format *f, uint32_t code)
{
    uint32_t field = code >> f->fraction_bits, one = 1U << f->fraction_bits;
    return ldexp(code % one + (field ? one : 0),
                 (field ? (int)field : 1) - float_bias(f) - f->fraction_bits);
}

static float float_value(const qk_format *f, uint32_t code)
{
    uint32_t rest = code % float_sign(f);
    bool is_negative = code & float_sign(f);
    if ((f->flags & QK_FLOAT_UNSIGNED_ZERO) && is_negative && rest == 0)
        return NAN;
    bool is_infinite = rest == float_last_code(f) + 1 && !(f->flags & QK_FLOAT_ONE_NAN);
    float magnitude = rest <= float_last_code(f) ? (float)float_magnitude(f, rest)
                      : is_infinite              ? INFINITY
                                                 : NAN;
    return is_negative ? -magnitude : magnitude;
}

/* Without a scale, a normal float goes up where the low bits of its noise carry into the code. */
static uint32_t float_round_magnitude(const qk_format *f, double magnitude, const uint32_t *noise)
{
    if (magnitude >= float_magnitude(f, float_last_code(f) + 1))
        return float_last_code(f) + 1;
    int lowest = 1 - float_bias(f);
    bool is_normal = magnitude >= ldexp(1, lowest);
    int exponent = is_normal ? ilogb(magnitude) : lowest;
    uint32_t code = (uint32_t)ldexp(magnitude, f->fraction_bits - exponent) +
                    ((uint32_t)(exponent - lowest) << f->fraction_bits);
    double below = float_magnitude(f, code), above = float_magnitude(f, code + 1);
    assert(below <= magnitude && magnitude < above);
    double fraction = (magnitude - below) / (above - below);
    if (noise && f->scaling == QK_SCALING_NONE && (is_normal || f->exponent_bits == 8))
        return code + (fraction + fmod(ldexp(*noise, f->fraction_bits - 23), 1) >= 1);
    return code + goes_up(fraction, code % 2, noise);
}

static uint32_t float_code(const qk_format *f, float x, const uint32_t *noise)
{
    bool is_fnuz = f->flags & QK_FLOAT_UNSIGNED_ZERO;
    uint32_t sign = signbit(x) ? float_sign(f) : 0, last = float_last_code(f);
    if (isnan(x) && is_fnuz)
        return float_sign(f);
    if (isnan(x))
        return sign | (f->flags & QK_FLOAT_ALL_FINITE ? 0 : float_sign(f) - 1);
    uint32_t code = float_round_magnitude(f, fabsf(x), noise);
    if (code > last && (f->scaling || (f->flags & (QK_FLOAT_SATURATE | QK_FLOAT_ALL_FINITE))))
        code = last;
    /* What follows the last number is infinity or NaN. */
    return is_fnuz && code == 0 ? 0 : sign | code;
}

bool format_is_mx(const qk_format *f)
{
    return f->scaling >= QK_SCALING_MX_FLOOR && f->scaling <= QK_SCALING_MX_CEIL;
}

static double integer_step(const qk_format *f)
{
    return format_is_mx(f) ? ldexp(1, 2 - f->word_bits) : 1;
}

static float integer_value(const qk_format *f, uint32_t code)
{
    int half = 1 << (f->word_bits - 1), word = (int)code % (2 * half);
    int steps = !format_is_mx(f) ? word - half : word < half ? word : word - 2 * half;
    return (float)(steps * integer_step(f));
}

static uint32_t integer_code(const qk_format *f, float x, const uint32_t *noise)
{
    int half = 1 << (f->word_bits - 1);
    double magnitude = fmin(fabsf(x) / integer_step(f), x < 0 ? half : half - 1);
    int steps = (int)magnitude;
    steps += goes_up(magnitude - steps, steps % 2, noise);
    steps = x < 0 ? -steps : steps;
    return (uint32_t)(format_is_mx(f) ? (steps + 2 * half) % (2 * half) : steps + half);
}

static uint32_t codebook_code(const qk_format *f, float x, const uint32_t *noise)
{
    uint32_t code = 0;
    while (code + 2 < f->entry_count && f->entries[code + 1] < x)
        code++;
    float below = f->entries[code], above = f->entries[code + 1];
    if (noise)
        return code + (noise_draw(noise) < (x - below) / (above - below));
    return code + (x > (float)(((double)below + above) / 2));
}

float element_value(const qk_format *f, uint32_t code)
{
    if (f->family == QK_FAMILY_CODEBOOK)
        return code < f->entry_count ? f->entries[code] : NAN;
    return f->family == QK_FAMILY_FLOAT ? float_value(f, code) : integer_value(f, code);
}

uint32_t element_code(const qk_format *f, float x, const uint32_t *noise)
{
    if (f->family == QK_FAMILY_CODEBOOK)
        return codebook_code(f, x, noise);
    return f->family == QK_FAMILY_FLOAT ? float_code(f, x, noise) : integer_code(f, x, noise);
}

float element_high(const qk_format *f)
{
    return element_value(f, element_code(f, INFINITY, NULL));
}

float element_low(const qk_format *f)
{
    return element_value(f, element_code(f, -INFINITY, NULL));
}
