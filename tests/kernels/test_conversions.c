/*
 * Holds qk_convert on every instruction set against the reference, on random formats and shapes.
 * Usage: test_conversions [SEED [ROUNDS]]
 */
#include "conversion_check.h"
#include "random.h"
#include "random_formats.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Enough elements for three threads. */
enum { LARGE = 3 << 18, ROUNDS_PER_LARGE = 200 };

typedef struct {
    size_t rows, columns;
} Shape;

/* Rows are often whole groups or whole batches of vectors, for which the loops have a faster way.
 */
static Shape random_shape(const qk_format *format)
{
    int most = random_between(0, 19) ? 150 : 7000;
    size_t columns = (size_t)random_between(0, random_between(0, 4) ? most : 9);
    size_t unit = random_between(0, 1) ? 1 : 128;
    if (format->group_size - 1 < (uint64_t)most && random_between(0, 2) == 0)
        unit = format->group_size;
    columns += (unit - columns % unit) % unit;
    int most_rows = random_between(0, 3) ? 3 : 2 + 4 * most / ((int)columns + 4);
    return (Shape){random_between(0, 49) ? (size_t)random_between(1, most_rows) : 0, columns};
}

static qk_conversion random_conversion(qk_operation operation, const qk_format *format, Shape shape)
{
    qk_conversion c = conversion_create(operation, format, shape.rows, shape.columns, random_type(),
                                        random_type());
    c.seed = random_state;
    if (operation != QK_DECODE && format->family != QK_FAMILY_POSIT &&
        format->family != QK_FAMILY_TABLE && random_between(0, 2) == 0)
        c.flags = QK_STOCHASTIC;
    return c;
}

static void check_decoding_gives_what_quantizing_does(const qk_conversion *encode)
{
    qk_conversion quantize =
        conversion_create(QK_QUANTIZE, encode->format, encode->input.rows, encode->input.columns,
                          encode->input.type, random_type());
    quantize.flags = encode->flags;
    quantize.seed = encode->seed;
    if (encode->input.data)
        memcpy(quantize.input.data, encode->input.data, reference_tensor_bytes(&encode->input));
    conversion_check(&quantize);

    qk_conversion decode = {.size = sizeof decode,
                            .operation = QK_DECODE,
                            .format = encode->format,
                            .output = quantize.output,
                            .packed = encode->packed};
    bool stores_nan_as_zero =
        !encode->format->scaling && (encode->format->flags & QK_FLOAT_ALL_FINITE);
    for (size_t i = 0; stores_nan_as_zero && i < decode.output.rows * decode.output.columns; i++) {
        float x = reference_load(&encode->input, i);
        if (isnan(x))
            reference_store(&decode.output, i, copysignf(0, x));
    }
    conversion_check_results(&decode);
    conversion_destroy(&quantize);
}

static void check_packed_format(void)
{
    qk_format format = random_packed_format();
    qk_conversion encode = random_conversion(QK_ENCODE, &format, random_shape(&format));
    random_fill_values(&encode.input, &format);
    conversion_check(&encode);
    check_decoding_gives_what_quantizing_does(&encode);
    conversion_destroy(&encode);
}

static void check_any_bytes_decode(void)
{
    qk_format format = random_packed_format();
    qk_conversion decode = random_conversion(QK_DECODE, &format, random_shape(&format));
    random_fill_packed(&decode.packed);
    conversion_check(&decode);
    conversion_destroy(&decode);
}

static void check_qk_run_agrees(const qk_conversion *c)
{
    const qk_format *f = c->format;
    qk_call call = {
        .size = sizeof call,
        .family = f->family,
        .dialect = QK_DIALECT_IEEE,
        .flags = f->flags | c->flags | (f->family == QK_FAMILY_FIXED ? QK_FIXED_CLAMP : 0),
        .word_bits = f->word_bits,
        .exponent_bits = f->exponent_bits,
        .fraction_bits = f->fraction_bits,
        .count = c->input.rows * c->input.columns,
        .entry_count = f->entry_count,
        .seed = c->seed,
        .scale = 1,
        .input = c->input.data,
        .output = c->input.data,
        .entries = f->entries,
    };
    conversion_require(c,
                       qk_run(&call, NULL) == QK_OK &&
                           reference_first_difference(&c->input, &c->output) == SIZE_MAX,
                       "qk_run gives the same values");
}

static void check_unscaled_format(void)
{
    qk_format format = random_unscaled_format();
    qk_conversion quantize = random_conversion(QK_QUANTIZE, &format, random_shape(&format));
    random_fill_values(&quantize.input, &format);
    conversion_check(&quantize);
    if (quantize.input.type == QK_TYPE_FLOAT32 && quantize.output.type == QK_TYPE_FLOAT32 &&
        !(format.flags & QK_FLOAT_UNSIGNED_ZERO))
        check_qk_run_agrees(&quantize);
    conversion_destroy(&quantize);
}

/* Drawing every value would take longer than the calls. A few peaks then make the groups differ. */
static void large_fill(const qk_tensor *tensor, const qk_format *format)
{
    qk_tensor start = {tensor->data, 1, 1009, tensor->type, 0};
    size_t size = reference_tensor_bytes(tensor), period = reference_tensor_bytes(&start);
    random_fill_values(&start, format);
    for (size_t done = period; done < size; done += period)
        memcpy((char *)tensor->data + done, tensor->data,
               size - done < period ? size - done : period);
    for (int peak = 0; peak < 8; peak++)
        reference_store(tensor, random_bits() % (tensor->rows * tensor->columns),
                        random_near(random_between(8, 14)));
}

/* The reference would take too long, so the library on one thread says what is expected. */
static void check_threads_agree(const qk_conversion *c)
{
    conversion_require(c, qk_convert(c, NULL) == QK_OK, "it runs on one thread");
    qk_options options = {sizeof options, QK_ISA_BEST, (uint32_t)random_between(2, 3), 0};
    conversion_check_on(*c, &options);
}

static void check_large_matrix(qk_format format, size_t columns, bool has_codes)
{
    Shape shape = {(LARGE + columns - 1) / columns, columns};
    qk_conversion c = random_conversion(has_codes ? QK_ENCODE : QK_QUANTIZE, &format, shape);
    large_fill(&c.input, &format);
    check_threads_agree(&c);
    if (has_codes)
        check_threads_agree(&(qk_conversion){.size = sizeof c,
                                             .operation = QK_DECODE,
                                             .format = &format,
                                             .output = c.input,
                                             .packed = c.packed});
    conversion_destroy(&c);
}

static void check_any_large_matrix(void)
{
    static const size_t widths[] = {1, 3, 33, 1024, 4099, LARGE / 2 + 1, LARGE + 5, LARGE};
    qk_format format = random_between(0, 7) ? random_packed_format() : random_unscaled_format();
    size_t columns = widths[random_between(0, 7)];
    check_large_matrix(format, columns, format.scaling && random_between(0, 1));
}

/* These groups end within a byte, where one thread's share must not. */
static void check_threads_share_no_byte(void)
{
    qk_format format = {.size = sizeof format,
                        .family = QK_FAMILY_INTEGER,
                        .word_bits = 3,
                        .scaling = QK_SCALING_FLOAT32,
                        .group_size = 35 + 2 * (uint64_t)random_between(0, 400)};
    check_large_matrix(format, LARGE, true);
}

int main(int argc, char **argv)
{
    random_state = argc > 1 ? strtoull(argv[1], NULL, 0) : 1;
    long rounds = argc > 2 ? strtol(argv[2], NULL, 0) : 2400;
    printf("seed %" PRIu64 ", %ld rounds, up to %s\n", random_state, rounds,
           qk_isa_name(QK_ISA_BEST));
    fflush(stdout);
    for (long pass = 1; pass <= rounds; pass++) {
        check_packed_format();
        if (pass % 3 == 0) {
            check_any_bytes_decode();
            check_unscaled_format();
        }
        if (pass % ROUNDS_PER_LARGE == 0)
            check_any_large_matrix();
        if (pass % (4 * (long)ROUNDS_PER_LARGE) == 0)
            check_threads_share_no_byte();
    }
    return EXIT_SUCCESS;
}
