#include "conversion_check.h"

#include "guarded.h"
#include "random.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LAST_ISA = 15 };

static const char *const TENSOR_NAMES[TENSORS] = {"input",  "output",      "codes",
                                                  "scales", "zero_points", "tensor_scale"};

static void conversion_print(const qk_conversion *c)
{
    const qk_format *f = c->format;
    const qk_tensor *values = c->operation == QK_DECODE ? &c->output : &c->input;
    printf("  operation %d, flags %u, seed %" PRIu64 ", %" PRIu64 " x %" PRIu64
           ", type %d to type %d\n",
           c->operation, c->flags, c->seed, values->rows, values->columns, c->input.type,
           c->output.type);
    printf("  family %d, flags %u, word_bits %d, exponent_bits %d, fraction_bits %d, scaling %d,\n"
           "  tensor_scale %a, group_size %" PRId64 ", entry_count %" PRIu64 "\n",
           f->family, f->flags, f->word_bits, f->exponent_bits, f->fraction_bits, f->scaling,
           f->tensor_scale, (int64_t)f->group_size, f->entry_count);
}

void conversion_require(const qk_conversion *conversion, bool holds, const char *claim)
{
    if (holds)
        return;
    printf("FAILED: %s\n", claim);
    conversion_print(conversion);
    exit(EXIT_FAILURE);
}

static void packed_describe(qk_conversion *c, size_t rows, size_t columns)
{
    qk_packed described;
    memset(&described, 0xff, sizeof described);
    c->packed = reference_packed_describe(c->format, rows, columns);
    conversion_require(c,
                       qk_packed_describe(c->format, rows, columns, &described) == QK_OK &&
                           memcmp(&described, &c->packed, sizeof described) == 0,
                       "qk_packed_describe gives the reference's shapes");
}

qk_conversion conversion_create(qk_operation operation, const qk_format *format, size_t rows,
                                size_t columns, qk_type input_type, qk_type output_type)
{
    qk_conversion c = {.size = sizeof c, .operation = operation, .format = format};
    if (operation != QK_DECODE)
        c.input = (qk_tensor){NULL, rows, columns, input_type, 0};
    if (operation != QK_ENCODE)
        c.output = (qk_tensor){NULL, rows, columns, output_type, 0};
    if (operation != QK_QUANTIZE)
        packed_describe(&c, rows, columns);
    for (size_t which = 0; which < TENSORS; which++) {
        qk_tensor *tensor = conversion_tensor(&c, which);
        size_t size = reference_tensor_bytes(tensor);
        tensor->data = size ? calloc(size, 1) : NULL;
        conversion_require(&c, tensor->data || !size, "there is memory");
    }
    return c;
}

void conversion_destroy(qk_conversion *conversion)
{
    for (size_t which = 0; which < TENSORS; which++)
        free(conversion_tensor(conversion, which)->data);
}

/* An empty tensor stays null, or else points at no bytes. */
static void tensor_move(qk_tensor *tensor, Guarded *guarded, bool keeps_contents)
{
    qk_tensor element = {NULL, 1, 1, tensor->type, 0};
    size_t size = reference_tensor_bytes(tensor);
    void *array = guarded_place(guarded, size, reference_tensor_bytes(&element));
    if (keeps_contents && size)
        memcpy(array, tensor->data, size);
    if (size || (tensor->type && random_between(0, 1)))
        tensor->data = array;
}

static void tensor_compare(qk_conversion *expected, qk_conversion *call, size_t which,
                           const qk_options *options)
{
    const qk_tensor *wanted = conversion_tensor(expected, which);
    const qk_tensor *found = conversion_tensor(call, which);
    size_t index = reference_first_difference(wanted, found);
    if (index == SIZE_MAX)
        return;
    printf("on %s, %u threads%s: %s[%zu] is %a, expected %a\n", qk_isa_name(options->isa),
           options->threads, call->input.data == call->output.data ? ", in place" : "",
           TENSOR_NAMES[which], index, reference_load(found, index), reference_load(wanted, index));
    if (which == OUTPUT && expected->input.data)
        printf("its input is %a\n", reference_load(&expected->input, index));
    conversion_require(expected, false, "the tensors are as expected");
}

void conversion_check_on(qk_conversion expected, const qk_options *options)
{
    static Guarded guarded[TENSORS];
    qk_conversion call = expected;
    for (size_t which = 0; which < TENSORS; which++)
        tensor_move(conversion_tensor(&call, which), &guarded[which],
                    !conversion_writes(&call, which));
    bool is_in_place = call.input.type == call.output.type && random_between(0, 2) == 0;
    if (is_in_place)
        call.output.data = call.input.data;
    qk_status status = qk_convert(&call, options);
    conversion_require(&call, status == QK_OK, qk_status_text(status));
    for (size_t which = 0; which < TENSORS; which++) {
        bool is_intact = guarded_is_intact(&guarded[which]);
        if (!is_intact)
            printf("on %s: beside %s\n", qk_isa_name(options->isa), TENSOR_NAMES[which]);
        conversion_require(&call, is_intact, "nothing is written outside a tensor");
        if (which != INPUT || !is_in_place)
            tensor_compare(&expected, &call, which, options);
    }
}

void conversion_check_results(const qk_conversion *expected)
{
    for (qk_isa isa = QK_ISA_PORTABLE; isa <= LAST_ISA; isa++) {
        if (qk_isa_name(isa))
            conversion_check_on(*expected, &(qk_options){sizeof(qk_options), isa, 1, 0});
    }
}

void conversion_check(const qk_conversion *conversion)
{
    reference_convert(conversion);
    conversion_check_results(conversion);
}
