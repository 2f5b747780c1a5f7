/*
 * Holds qk_weights_* and qk_matmul on every instruction set against the reference, on random
 * formats and shapes. Usage: test_products [SEED [ROUNDS]]
 */
#include "conversion_check.h"
#include "element_reference.h"
#include "guarded.h"
#include "random.h"
#include "random_products.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LAST_ISA = 15, FIRST_PACKED = OUTPUT + 1, ROUNDS_PER_LARGE = 100 };

static Product product;
static Contents contents;
static qk_options options;
static uint64_t round_seed;
static long outputs_checked, outputs_exact;
static uint64_t fused_digest; /* by which runs on different processors are compared */

static void require(bool holds, const char *claim)
{
    if (holds)
        return;
    printf("on %s, %u threads, in the round that began at seed %" PRIu64 ": contents %d,\n"
           "activations %d, %" PRIu64 " rows of type %d, bias of type %d, output of type %d\n",
           qk_isa_name(options.isa), options.threads, round_seed, contents, product.activations,
           product.input.rows, product.input.type, product.bias.type, product.output_type);
    conversion_require(&product.decode, false, claim);
}

static void require_ok(qk_status status)
{
    require(status == QK_OK, qk_status_text(status));
}

static void require_same(const qk_tensor *found, const qk_tensor *wanted, const char *claim)
{
    size_t index = reference_first_difference(found, wanted);
    if (index != SIZE_MAX)
        printf("[%" PRIu64 "][%" PRIu64 "] is %a, expected %a\n", index / found->columns,
               index % found->columns, reference_load(found, index), reference_load(wanted, index));
    require(index == SIZE_MAX, claim);
}

static void options_choose(qk_isa isa, int threads)
{
    options = (qk_options){sizeof options, isa, (uint32_t)threads, 0};
}

static qk_isa random_isa(void)
{
    qk_isa isa = random_between(0, QK_ISA_AVX512);
    return qk_isa_name(isa) ? isa : QK_ISA_BEST;
}

/* Of junk. An empty tensor is null, or else points at no bytes. */
static qk_tensor tensor_place(Guarded *guarded, qk_tensor tensor)
{
    qk_tensor element = {NULL, 1, 1, tensor.type, 0};
    size_t size = reference_tensor_bytes(&tensor);
    void *array = guarded_place(guarded, size, reference_tensor_bytes(&element));
    tensor.data = size || (tensor.type && random_between(0, 1)) ? array : NULL;
    return tensor;
}

static qk_tensor tensor_copy(Guarded *guarded, const qk_tensor *tensor)
{
    qk_tensor copy = tensor_place(guarded, *tensor);
    if (reference_tensor_bytes(tensor))
        memcpy(copy.data, tensor->data, reference_tensor_bytes(tensor));
    return copy;
}

static qk_tensor tensor_rows(qk_tensor tensor, size_t first, size_t count)
{
    tensor.rows = first;
    if (reference_tensor_bytes(&tensor))
        tensor.data = (char *)tensor.data + reference_tensor_bytes(&tensor);
    tensor.rows = count;
    return tensor;
}

/* Sets the half byte that ends an odd row of 4-bit codes. */
static void codes_set_leftover(const qk_tensor *codes, uint32_t code)
{
    if (!format_has_4_bits(product.decode.format) || product.input.columns % 2 == 0)
        return;
    bool is_low_half = product.decode.format->family == QK_FAMILY_CODEBOOK;
    for (size_t row = 1; row <= codes->rows; row++) {
        uint8_t *last = (uint8_t *)codes->data + row * codes->columns - 1;
        *last = (uint8_t)(is_low_half ? (*last & 0xf0U) | code : (*last & 0x0fU) | code << 4);
    }
}

static qk_weights weights_prepare(Guarded *guarded, int junk)
{
    static Guarded sources[TENSORS];
    qk_conversion copy = product.decode;
    for (size_t which = FIRST_PACKED; which < TENSORS; which++)
        *conversion_tensor(&copy, which) =
            tensor_copy(&sources[which], conversion_tensor(&product.decode, which));
    codes_set_leftover(&copy.packed.codes, random_bits() % 16);
    qk_weights weights = {guarded, 0};
    require_ok(qk_weights_describe(copy.format, copy.output.rows, copy.output.columns, &weights));
    require(!weights.data, "described weights have null data");
    weights.data = memset(guarded_place(guarded, weights.size, 4), junk, weights.size);
    options_choose(random_isa(), random_between(0, 3));
    require_ok(qk_weights_prepare(copy.format, copy.output.rows, copy.output.columns, &copy.packed,
                                  &weights, &options));
    require(guarded_is_intact(guarded), "nothing is written outside the weights");
    return weights;
}

static void check_restoring(const qk_weights *weights)
{
    static Guarded guarded[TENSORS];
    const qk_format *f = product.decode.format;
    codes_set_leftover(&product.decode.packed.codes,
                       f->family == QK_FAMILY_CODEBOOK ? element_code(f, 0, NULL) : 0);
    qk_conversion restored = product.decode;
    for (size_t which = FIRST_PACKED; which < TENSORS; which++)
        *conversion_tensor(&restored, which) =
            tensor_place(&guarded[which], *conversion_tensor(&restored, which));
    options_choose(random_isa(), random_between(0, 3));
    require_ok(qk_weights_restore(weights, &restored.packed, &options));
    for (size_t which = FIRST_PACKED; which < TENSORS; which++) {
        require(guarded_is_intact(&guarded[which]), "nothing is restored outside a tensor");
        require_same(conversion_tensor(&restored, which), conversion_tensor(&product.decode, which),
                     "the packed tensors come back");
    }
}

/* The weights that it returns have been moved since they were prepared. */
static qk_weights check_preparing(void)
{
    static Guarded guarded[2];
    qk_weights first = weights_prepare(&guarded[0], 0), second = weights_prepare(&guarded[1], 0xff);
    require(first.size == second.size && memcmp(first.data, second.data, first.size) == 0,
            "every byte is written, whatever the options and the bits left over");
    second.data = memcpy(guarded_place(&guarded[1], first.size, 4), first.data, first.size);
    memset(first.data, 0xff, first.size);
    check_restoring(&second);
    return second;
}

static qk_tensor multiply(Guarded *output, const qk_weights *weights, qk_tensor input)
{
    static Guarded inputs, biases;
    qk_tensor shape = {NULL, input.rows, product.decode.output.rows, product.output_type, 0};
    qk_product call = {
        .size = sizeof call, .activations = product.activations, .weights = *weights};
    call.input = tensor_copy(&inputs, &input);
    call.bias = tensor_copy(&biases, &product.bias);
    call.output = tensor_place(output, shape);
    require_ok(qk_matmul(&call, &options));
    require(guarded_is_intact(output), "nothing is written outside the output");
    require_same(&call.input, &input, "the input is not changed");
    return call.output;
}

static void check_allowed(const qk_tensor *output, const Allowed *allowed)
{
    for (size_t i = 0; i < output->rows * output->columns; i++) {
        float value = reference_load(output, i);
        outputs_checked++;
        outputs_exact += allowed[i].low == allowed[i].high;
        if (allowed_includes(allowed[i], value))
            continue;
        printf("output[%" PRIu64 "][%" PRIu64 "] is %.9g, expected %.9g to %.9g\n",
               i / output->columns, i % output->columns, value, allowed[i].low, allowed[i].high);
        require(false, "the output is the reference's");
    }
}

static void check_fewer_rows_agree(const qk_weights *weights, const qk_tensor *output, int most)
{
    static Guarded guarded;
    if (output->rows < 2)
        return;
    size_t count = 1 + random_bits() % (size_t)most % (output->rows - 1);
    size_t first = random_bits() % (output->rows - count + 1);
    qk_tensor found = multiply(&guarded, weights, tensor_rows(product.input, first, count));
    qk_tensor wanted = tensor_rows(*output, first, count);
    require_same(&found, &wanted, "a row's result does not depend on the other rows");
}

static void check_threads_agree(const qk_weights *weights, const qk_tensor *output)
{
    static Guarded guarded;
    options.threads = (uint32_t)random_between(2, 5);
    qk_tensor found = multiply(&guarded, weights, product.input);
    require_same(&found, output, "the result does not depend on the threads");
}

static void digest_add(const qk_tensor *output)
{
    for (size_t i = 0; i < output->rows * output->columns; i++) {
        float value = reference_load(output, i);
        uint32_t bits = 0;
        if (!isnan(value))
            memcpy(&bits, &value, sizeof bits);
        fused_digest = fused_digest * 1000003 + bits;
    }
}

/* `allowed` is for the first `rows` rows. Later rounds do not depend on the instruction sets. */
static void check_every_isa(const qk_weights *weights, const Allowed *allowed, size_t rows)
{
    static Guarded guarded[LAST_ISA + 1];
    qk_tensor fused = {0};
    uint64_t state = random_state;
    for (qk_isa isa = QK_ISA_PORTABLE; isa <= LAST_ISA; isa++) {
        if (!qk_isa_name(isa))
            continue;
        options_choose(isa, 1);
        qk_tensor output = multiply(&guarded[isa], weights, product.input);
        qk_tensor known = tensor_rows(output, 0, rows);
        check_allowed(&known, allowed);
        if (fused.type)
            require_same(&output, &fused, "instruction sets agree, but for the portable one");
        if (isa != QK_ISA_PORTABLE)
            fused = output;
        check_fewer_rows_agree(weights, &output, 1);
        check_fewer_rows_agree(weights, &output, 14);
        check_threads_agree(weights, &output);
    }
    digest_add(&fused);
    random_state = state;
}

/* Only the first `rows` rows are held against the reference. */
static void check_product(const qk_format *format, ProductShape shape, size_t rows)
{
    contents = (Contents)random_between(0, CONTENTS_COUNT - 1);
    product = random_product(format, shape, contents);
    reference_convert(&product.decode);
    /* qk.h does not say in which order huge or tiny scales multiply a sum of integers. */
    if (contents == ANY_BITS && product.activations == QK_ACTIVATIONS_INT8)
        rows = 0;
    Product known = product;
    known.input.rows = rows;
    Allowed *allowed = reference_product(&known);
    qk_weights weights = check_preparing();
    check_every_isa(&weights, allowed, rows);
    free(allowed);
    product_destroy(&product);
}

/* Up to `most`, and often at or next to a multiple of `unit`. */
static size_t random_length(int most, int unit)
{
    int length = random_between(1, most);
    if (length > unit && random_between(0, 1))
        length += random_between(-1, 1) * random_between(0, 1) - length % unit;
    return random_between(0, 79) ? (size_t)length : 0;
}

/* One direction at a time is long, so that the reference has little to do. */
static ProductShape random_shape(void)
{
    switch (random_between(0, 19)) {
    case 0:
        return (ProductShape){random_length(2400, 48), random_length(3, 1), random_length(9, 8)};
    case 1:
        return (ProductShape){random_length(320, 48), random_length(9, 8), random_length(40, 8)};
    case 2:
    case 3:
        return (ProductShape){random_length(8, 1), random_length(5, 1), random_length(1500, 128)};
    case 4:
    case 5:
    case 6:
        return (ProductShape){random_length(8, 1), random_length(200, 64), random_length(40, 8)};
    case 7:
    case 8:
        return (ProductShape){random_length(8, 1), random_length(80, 16), random_length(200, 32)};
    default:
        return (ProductShape){random_length(14, 1), random_length(9, 8), random_length(300, 32)};
    }
}

/* Each is enough for several threads. */
static void check_large_product(qk_format format)
{
    static const ProductShape shapes[] = {
        {1, 700, 1500}, {5, 330, 1100}, {20, 200, 520}, {300, 130, 270}, {2100, 70, 140}};
    ProductShape shape = shapes[random_bits() % (sizeof shapes / sizeof *shapes)];
    shape.inputs += random_bits() % shape.inputs / 2;
    shape.outputs += random_bits() % 64;
    shape.columns += random_bits() % 128;
    /* The padding of shorter groups would not fit the guarded memory. */
    format.group_size = format.group_size < 5 ? 5 : format.group_size;
    check_product(&format, shape, shape.inputs < 3 ? shape.inputs : 3);
}

int main(int argc, char **argv)
{
    random_state = argc > 1 ? strtoull(argv[1], NULL, 0) : 1;
    long rounds = argc > 2 ? strtol(argv[2], NULL, 0) : 100;
    printf("seed %" PRIu64 ", %ld rounds, up to %s\n", random_state, rounds,
           qk_isa_name(QK_ISA_BEST));
    fflush(stdout);
    for (long pass = 1; pass <= rounds; pass++) {
        round_seed = random_state;
        qk_format format = random_weights_format();
        ProductShape shape = random_shape();
        check_product(&format, shape, shape.inputs);
        if (pass % ROUNDS_PER_LARGE == 0)
            check_large_product(format);
    }
    printf("%ld outputs, of which %ld had only one right value\n", outputs_checked, outputs_exact);
    printf("digest %" PRIx64 "\n", fused_digest);
    return EXIT_SUCCESS;
}
