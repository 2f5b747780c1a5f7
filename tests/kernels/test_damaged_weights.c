/*
 * Prepared weights that were damaged or cut short are refused, or else are read within their size.
 * Usage: test_damaged_weights [SEED [ROUNDS]]
 */
#include "conversion_check.h"
#include "guarded.h"
#include "random.h"
#include "random_products.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The format and the shape lie within the first HEADER bytes. */
enum { HEADER = 128, DAMAGES = 100, FIRST_PACKED = OUTPUT + 1 };

static Product product;
static Guarded written[TENSORS];
static long refused, accepted;

static void require(bool holds, const char *claim)
{
    conversion_require(&product.decode, holds, claim);
}

static qk_tensor tensor_place(size_t which, qk_tensor tensor)
{
    size_t size = reference_tensor_bytes(&tensor);
    void *array = memset(guarded_place(&written[which], size, 4), 0x3c, size);
    tensor.data = tensor.type ? array : NULL;
    return tensor;
}

static bool is_unwritten(const Guarded *guarded)
{
    return guarded->size == 0 ||
           (guarded->array[0] == 0x3c &&
            memcmp(guarded->array, guarded->array + 1, guarded->size - 1) == 0);
}

static void check_outcome(qk_status status, size_t first, size_t end)
{
    /* Damage can turn integers into elements that take no activations of 8 bits. */
    require(status == QK_OK || status == QK_INVALID_TENSOR ||
                (status == QK_UNSUPPORTED && product.activations == QK_ACTIVATIONS_INT8),
            qk_status_text(status));
    for (size_t which = first; which < end; which++) {
        require(guarded_is_intact(&written[which]), "nothing is written outside a tensor");
        require(status == QK_OK || is_unwritten(&written[which]), "a refusal writes nothing");
    }
    ++*(status == QK_OK ? &accepted : &refused);
}

/* Returns whether either function took them. */
static bool weights_use(qk_weights weights)
{
    qk_options options = {sizeof options, random_between(0, QK_ISA_AVX512), 1, 0};
    options.isa = qk_isa_name(options.isa) ? options.isa : QK_ISA_BEST;
    qk_tensor output = {NULL, product.input.rows, product.decode.output.rows, product.output_type,
                        0};
    qk_product call = {sizeof call,   product.activations, weights,
                       product.input, product.bias,        tensor_place(OUTPUT, output)};
    qk_status multiplied = qk_matmul(&call, &options);
    check_outcome(multiplied, OUTPUT, OUTPUT + 1);

    qk_conversion copy = product.decode;
    for (size_t which = FIRST_PACKED; which < TENSORS; which++)
        *conversion_tensor(&copy, which) = tensor_place(which, *conversion_tensor(&copy, which));
    qk_status restored = qk_weights_restore(&weights, &copy.packed, &options);
    check_outcome(restored, FIRST_PACKED, TENSORS);
    return multiplied == QK_OK || restored == QK_OK;
}

/* Mostly in the header: a bit, a byte, or a word that is near to what it was or to an end. */
static void damage(uint32_t *words, size_t size)
{
    static const uint32_t ends[] = {0, 1, INT32_MAX, 1U << 31, UINT32_MAX - 1, UINT32_MAX};
    size_t reach = size > HEADER && random_between(0, 7) ? HEADER : size;
    uint32_t *word = words + random_bits() % (reach / 4);
    switch (random_between(0, 3)) {
    case 0:
        *word ^= 1U << random_between(0, 31);
        break;
    case 1:
        *word ^= (uint32_t)random_between(1, 255) << 8 * random_between(0, 3);
        break;
    case 2:
        *word += (uint32_t)random_between(-8, 8);
        break;
    default:
        *word = ends[random_between(0, 5)];
    }
}

/* A read past the copy is noticed by AddressSanitizer, or else by a guard page. */
static bool copy_use(const qk_weights *weights, size_t size, int damages)
{
    static Guarded guarded;
    void *allocated = size && random_between(0, 1) ? malloc(size) : NULL;
    void *copy = allocated ? allocated : guarded_place(&guarded, size, 4);
    memcpy(copy, weights->data, size);
    while (damages--)
        damage(copy, size);
    bool is_taken = weights_use((qk_weights){copy, size});
    free(allocated);
    return is_taken;
}

static qk_weights weights_create(void)
{
    const qk_conversion *decode = &product.decode;
    uint64_t rows = decode->output.rows, columns = decode->output.columns;
    qk_weights weights;
    require(qk_weights_describe(decode->format, rows, columns, &weights) == QK_OK,
            "the weights are described");
    weights.data = malloc(weights.size);
    require(qk_weights_prepare(decode->format, rows, columns, &decode->packed, &weights, NULL) ==
                QK_OK,
            "the weights are prepared");
    return weights;
}

static void check_format(const qk_format *format)
{
    ProductShape shape;
    shape.inputs = (size_t)random_between(1, 8);
    shape.outputs = (size_t)random_between(1, 70);
    shape.columns = (size_t)random_between(1, 40);
    product = random_product(format, shape, ENCODED);
    qk_weights weights = weights_create();
    require(copy_use(&weights, weights.size, 0), "whole weights are taken");
    for (int i = 0; i < DAMAGES; i++)
        copy_use(&weights, weights.size, random_between(1, 2));
    for (size_t size = 0; size < weights.size; size += 4 + size / 16 * 4)
        require(!copy_use(&weights, size, 0), "weights that were cut short are refused");
    free(weights.data);
    product_destroy(&product);
}

/* Only a float32 scale can serve a whole tensor, and this matrix has room for one byte. */
static void check_byte_scale_for_a_tensor(void)
{
    static const qk_format mx = {.size = sizeof mx,
                                 .family = QK_FAMILY_INTEGER,
                                 .word_bits = 4,
                                 .scaling = QK_SCALING_MX_FLOOR,
                                 .group_size = 32};
    product = random_product(&mx, (ProductShape){1, 1, 8}, ENCODED);
    qk_weights weights = weights_create();
    uint64_t *group_size = weights.data;
    while (*group_size != mx.group_size)
        group_size++;
    *group_size = QK_GROUP_TENSOR;
    require(!weights_use(weights), "a byte's scale for a whole tensor is refused");
    free(weights.data);
    product_destroy(&product);
}

int main(int argc, char **argv)
{
    random_state = argc > 1 ? strtoull(argv[1], NULL, 0) : 1;
    long rounds = argc > 2 ? strtol(argv[2], NULL, 0) : 30;
    printf("seed %" PRIu64 ", %ld rounds\n", random_state, rounds);
    fflush(stdout);
    check_byte_scale_for_a_tensor();
    for (long pass = 0; pass < rounds; pass++) {
        qk_format format = random_weights_format();
        check_format(&format);
    }
    printf("%ld calls refused, %ld accepted\n", refused, accepted);
    return EXIT_SUCCESS;
}
