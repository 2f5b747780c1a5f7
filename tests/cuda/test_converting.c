/*
 * test_cuda_converting [SEED [ROUNDS]]: the device code of qk_cuda_convert and qk_cuda_run, run on
 * the host and held against the slow reference and the CPU's kernels.
 */
#include "check.h"
#include "qk_cuda.h"
#include "sample_matrix.h"
#include "scaled_reference.h"
#include "test_driver.h"

#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define FLOAT(exponent, fraction, ...)                                                             \
    {                                                                                              \
        .family = QK_FAMILY_FLOAT, .exponent_bits = (exponent), .fraction_bits = (fraction),       \
        __VA_ARGS__                                                                                \
    }
#define INTEGER(bits, ...)                                                                         \
    {                                                                                              \
        .family = QK_FAMILY_INTEGER, .word_bits = (bits), __VA_ARGS__                              \
    }
#define CODEBOOK(count)                                                                            \
    {                                                                                              \
        .family = QK_FAMILY_CODEBOOK, .scaling = QK_SCALING_FLOAT32, .entry_count = (count),       \
        .entries = signed_entries                                                                  \
    }
#define TABLE(count, array)                                                                        \
    {                                                                                              \
        .family = QK_FAMILY_TABLE, .entry_count = (count), .entries = (array)                      \
    }

static float signed_entries[256], ascending_entries[200], shuffled_entries[QK_CUDA_MOST_ENTRIES];

enum { MXFP4, NVFP4, NF4, INT3_WITH_ZEROS, FP8_BY_FLOAT32, FP8 };
static const qk_format formats[] = {
    [MXFP4] = FLOAT(2, 1, .flags = QK_FLOAT_ALL_FINITE, .scaling = QK_SCALING_MX_FLOOR),
    [NVFP4] = FLOAT(2, 1, .flags = QK_FLOAT_ALL_FINITE, .scaling = QK_SCALING_NV),
    [NF4] = CODEBOOK(16),
    [INT3_WITH_ZEROS] = INTEGER(3, .flags = QK_ZERO_POINTS, .scaling = QK_SCALING_FLOAT32),
    [FP8_BY_FLOAT32] = FLOAT(4, 3, .flags = QK_FLOAT_ONE_NAN, .scaling = QK_SCALING_FLOAT32),
    [FP8] = FLOAT(4, 3, .flags = QK_FLOAT_ONE_NAN),
    FLOAT(3, 2, .flags = QK_FLOAT_ALL_FINITE, .scaling = QK_SCALING_MX_EVEN),
    FLOAT(5, 2, .scaling = QK_SCALING_MX_RCEIL),
    FLOAT(4, 3, .flags = QK_FLOAT_UNSIGNED_ZERO, .scaling = QK_SCALING_MX_CEIL),
    FLOAT(2, 1, .flags = QK_FLOAT_ALL_FINITE, .scaling = QK_SCALING_NV, .tensor_scale = 0.3F),
    FLOAT(4, 3, .flags = QK_FLOAT_ONE_NAN | QK_ZERO_POINTS, .scaling = QK_SCALING_FLOAT32),
    INTEGER(8, .scaling = QK_SCALING_MX_FLOOR),
    INTEGER(5, .scaling = QK_SCALING_MX_RCEIL),
    INTEGER(2, .scaling = QK_SCALING_FLOAT32),
    INTEGER(4, .scaling = QK_SCALING_FLOAT32),
    INTEGER(6, .scaling = QK_SCALING_FLOAT32),
    INTEGER(7, .flags = QK_ZERO_POINTS, .scaling = QK_SCALING_FLOAT32),
    INTEGER(8, .flags = QK_ZERO_POINTS, .scaling = QK_SCALING_FLOAT32),
    CODEBOOK(5),
    CODEBOOK(256),
    FLOAT(5, 2, .flags = 0),
    FLOAT(5, 2, .flags = QK_FLOAT_UNSIGNED_ZERO | QK_FLOAT_SATURATE),
    FLOAT(2, 1, .flags = QK_FLOAT_ALL_FINITE),
    FLOAT(8, 9, .flags = 0),
    {.family = QK_FAMILY_FIXED, .word_bits = 8, .fraction_bits = 4, .flags = QK_FIXED_SYMMETRIC},
    {.family = QK_FAMILY_POSIT, .word_bits = 8, .exponent_bits = 1},
    {.family = QK_FAMILY_POSIT, .word_bits = 16, .exponent_bits = 5},
    TABLE(COUNT_OF(ascending_entries), ascending_entries),
    TABLE(COUNT_OF(shuffled_entries), shuffled_entries),
};
static const qk_type types[] = {QK_TYPE_FLOAT32, QK_TYPE_BFLOAT16, QK_TYPE_FLOAT16};

typedef struct {
    uint64_t rows, columns, group_size;
} Shape;

typedef struct {
    size_t format;
    Shape shape;
    bool is_aligned;
    bool stochastic;
} Case;

static void expect_same(const qk_tensor *actual, const qk_tensor *expected, const char *oracle)
{
    size_t at = expected->type ? reference_first_difference(actual, expected) : SIZE_MAX;
    if (at == SIZE_MAX)
        return;
    fprintf(stderr, "%s gave %a at %zu, where %s has %a\n", test_driver_last_kernel(),
            reference_load(actual, at), at, oracle, reference_load(expected, at));
    exit(1);
}

/* A copy of `call` with results of its own. */
static qk_conversion call_duplicate(qk_conversion call)
{
    for (size_t i = 0; i < TENSORS; i++) {
        if (conversion_writes(&call, i))
            tensor_allocate(conversion_tensor(&call, i), 0);
    }
    return call;
}

static void call_compare(qk_conversion *actual, qk_conversion *expected, const char *oracle)
{
    for (size_t i = 0; i < TENSORS; i++) {
        if (conversion_writes(actual, i)) {
            expect_same(conversion_tensor(actual, i), conversion_tensor(expected, i), oracle);
            tensor_free(conversion_tensor(expected, i));
        }
    }
}

/* Half of the calls have their seed on the GPU, and a wrong one in the call. */
static void call_check(qk_conversion call)
{
    qk_conversion by_reference = call_duplicate(call), by_cpu = call_duplicate(call);
    reference_convert(&by_reference);
    CHECK(qk_convert(&by_cpu, NULL) == QK_OK);
    uint32_t scratch[QK_CUDA_SCRATCH_BYTES / 4] = {UINT32_MAX, UINT32_MAX};
    const uint64_t *seed = sample_bits() % 2 ? &by_cpu.seed : NULL;
    call.seed += seed != NULL;
    CHECK(qk_cuda_convert(&call, seed, scratch, 0, NULL) == QK_OK);
    call_compare(&call, &by_reference, "the reference");
    call_compare(&call, &by_cpu, "the CPU");
}

/* Where the case is not aligned, one tensor is not. To decode, every byte is random. */
static void case_check(Case test, qk_operation operation, const char *kernels)
{
    qk_format format = formats[test.format];
    format.size = sizeof format;
    format.group_size = test.shape.group_size;
    qk_conversion call = {sizeof call, operation, .format = &format};
    call.seed = (uint64_t)sample_bits() << 32 | sample_bits();
    call.flags = test.stochastic && operation != QK_DECODE ? QK_STOCHASTIC : 0;
    qk_tensor values = {NULL, test.shape.rows, test.shape.columns, SAMPLE_OF(types), 0};
    *(operation == QK_DECODE ? &call.output : &call.input) = values;
    if (operation == QK_QUANTIZE) {
        call.output = values;
        call.output.type = SAMPLE_OF(types);
    } else {
        call.packed = reference_packed_describe(&format, values.rows, values.columns);
    }
    size_t shifted = sample_bits() % 2 + (operation == QK_DECODE);
    shifted += operation == QK_ENCODE && shifted == OUTPUT;
    for (size_t i = 0; i < TENSORS; i++) {
        bool is_shifted = i > 2 || (i == shifted && !test.is_aligned);
        tensor_allocate(conversion_tensor(&call, i), is_shifted ? 1 + sample_bits() % 3 : 0);
        if (operation == QK_DECODE)
            tensor_fill_bytes(conversion_tensor(&call, i));
    }
    bool has_long_groups = format.group_size > 256 || format.scaling == QK_SCALING_NV;
    tensor_fill_values(&call.input, has_long_groups && sample_bits() % 8);
    call_check(call);
    CHECK(!kernels || strstr(test_driver_last_kernel(), kernels));
    if (call.input.type == call.output.type) {
        qk_conversion in_place = call;
        in_place.output = in_place.input;
        uint32_t scratch[QK_CUDA_SCRATCH_BYTES / 4];
        CHECK(qk_cuda_convert(&in_place, NULL, scratch, 0, NULL) == QK_OK);
        expect_same(&call.input, &call.output, "a call that is not in place");
    }
    for (size_t i = 0; i < TENSORS; i++)
        tensor_free(conversion_tensor(&call, i));
}

static Case running;
static qk_operation running_operation;

static void case_report(void)
{
    if (running_operation)
        fprintf(stderr,
                "in operation %d of format %zu, %" PRIu64 " by %" PRIu64 " in groups of %" PRIu64
                ", aligned %d, stochastic %d\n",
                running_operation, running.format, running.shape.rows, running.shape.columns,
                running.shape.group_size, running.is_aligned, running.stochastic);
}

/* Each operation that the format has. `kernels` is null, or a word of the last kernel's name. */
static void case_check_operations(Case test, const char *kernels)
{
    const qk_format *format = &formats[test.format];
    bool has_codes =
        format->scaling || (format->family == QK_FAMILY_FLOAT && format->exponent_bits < 8);
    if (test.shape.group_size == QK_GROUP_TENSOR && format->scaling != QK_SCALING_FLOAT32)
        test.shape.group_size = QK_GROUP_ROW;
    test.stochastic &= format->family != QK_FAMILY_POSIT && format->family != QK_FAMILY_TABLE;
    running = test;
    for (running_operation = QK_QUANTIZE;
         running_operation <= (has_codes ? QK_DECODE : QK_QUANTIZE); running_operation++) {
        case_check(test, running_operation, kernels);
    }
    running_operation = 0;
}

/* Groups of 16 and of 3 take one thread each, and threads that never meet are quick to run. */
static void test_every_format(void)
{
    for (size_t i = 0; i < 2 * COUNT_OF(formats); i++) {
        case_check_operations((Case){i / 2, {3, 208, 16}, true, i % 2}, NULL);
        case_check_operations((Case){i / 2, {5, 37, 3}, true, i % 2}, "elements");
    }
}

static void check_shapes(const Shape *shapes, size_t count, bool is_aligned, const char *kernels)
{
    for (size_t i = 0; i < count; i++) {
        size_t format = sample_bits() % FP8;
        if (shapes[i].group_size == QK_GROUP_TENSOR)
            format = NF4 + sample_bits() % 3;
        else if (shapes[i].columns > 4096)
            format = INT3_WITH_ZEROS + sample_bits() % 2;
        bool stochastic = format != NF4 && sample_bits() % 2;
        case_check_operations((Case){format, shapes[i], is_aligned, stochastic}, kernels);
    }
}

static void test_shapes(void)
{
    /* Every size of subgroup, short last groups, and spans of several tiles a thread. */
    static const Shape tiled[] = {{1, 8, 32},
                                  {33, 72, 8},
                                  {5, 864, 32},
                                  {3, 120, 24},
                                  {7, 200, 64},
                                  {2, 384, 128},
                                  {3, 264, 256},
                                  {3, 504, QK_GROUP_ROW},
                                  {3, 576, 1000},
                                  {1, 3000, 2048},
                                  {1, 4096, QK_GROUP_ROW},
                                  {1, 8208, QK_GROUP_ROW},
                                  {2, 4104, 4104},
                                  {9, 520, QK_GROUP_TENSOR},
                                  {1, 24, QK_GROUP_TENSOR}};
    static const Shape odd[] = {{1, 1, 32},
                                {70, 5, 1},
                                {3, 33, 32},
                                {4, 100, 7},
                                {3, 63, 21},
                                {2, 300, 20},
                                {1, 1301, QK_GROUP_ROW},
                                {3, 7, QK_GROUP_TENSOR},
                                {1, 4099, QK_GROUP_TENSOR}};
    static const Shape unaligned[] = {{3, 64, 32}, {2, 40, 16}, {4, 64, QK_GROUP_TENSOR}};
    check_shapes(tiled, COUNT_OF(tiled), true, "tiles");
    check_shapes(odd, COUNT_OF(odd), true, "elements");
    check_shapes(unaligned, COUNT_OF(unaligned), false, "elements");
    case_check_operations((Case){NVFP4, {1, 4104, 16}, true, false}, "tiles");
    case_check_operations((Case){MXFP4, {1, 4104, QK_GROUP_ROW}, true, false}, NULL);
    case_check_operations((Case){FP8, {3, 1368, 0}, true, true}, "tiles");
    case_check_operations((Case){FP8, {3, 1367, 0}, false, true}, "elements");
}

static void test_empty_tensors_keep_their_one_scale(void)
{
    static const Shape shapes[] = {{0, 16, 16}, {3, 0, 16}, {0, 0, QK_GROUP_TENSOR}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        for (size_t format = NVFP4; format <= FP8; format += 2)
            case_check_operations((Case){format, shapes[i], true, false}, NULL);
    }
}

static void test_random_cases(void)
{
    static const uint64_t groups[] = {1, 5, 16, 24, 32, 64, 100, QK_GROUP_ROW, QK_GROUP_TENSOR};
    for (int i = 0; i < 12; i++) {
        Shape shape = {1 + sample_bits() % 4, (1 + sample_bits() % 40) << sample_bits() % 2 * 3,
                       SAMPLE_OF(groups)};
        case_check_operations(
            (Case){sample_bits() % COUNT_OF(formats), shape, sample_bits() % 4, sample_bits() % 2},
            NULL);
    }
}

static void check_run(qk_call call, bool is_aligned)
{
    qk_tensor input = {NULL, 1, call.count, QK_TYPE_FLOAT32, 0}, actual = input, expected = input;
    qk_tensor scratch = {NULL, 1, call.blocks, QK_TYPE_FLOAT32, 0};
    qk_tensor *tensors[] = {&input, &actual, &expected, &scratch, NULL};
    for (size_t i = 0; tensors[i]; i++)
        tensor_allocate(tensors[i], !is_aligned);
    tensor_fill_values(&input, call.count > 256 * call.blocks && call.blocks > 0);
    uint64_t seed = sample_bits();
    call.size = sizeof call;
    call.dialect = QK_DIALECT_IEEE;
    call.seed = seed;
    call.input = input.data;
    call.output = expected.data;
    CHECK(qk_run(&call, NULL) == QK_OK);
    call.output = actual.data;
    call.seed += sample_bits() % 2;
    CHECK(qk_cuda_run(&call, call.seed == seed ? NULL : &seed, scratch.data, 0, NULL) == QK_OK);
    expect_same(&actual, &expected, "qk_run");
    for (size_t i = 0; tensors[i]; i++)
        tensor_free(tensors[i]);
}

static void test_ieee_blocks_and_tables(void)
{
    /* By rows, by runs and by columns. */
    static const uint64_t shapes[][3] = {{1, 70, 12}, {1, 5, 133}, {1, 2, 4099}, {50, 3, 5}};
    for (size_t i = 0; i < 2 * COUNT_OF(shapes); i++) {
        const uint64_t *shape = shapes[i / 2];
        check_run((qk_call){.family = QK_FAMILY_BLOCK,
                            .flags = i % 2 ? QK_STOCHASTIC : 0,
                            .word_bits = 2 + (int32_t)(sample_bits() % 23),
                            .count = shape[0] * shape[1] * shape[2],
                            .blocks = shape[1],
                            .inner = shape[2]},
                  sample_bits() % 2);
    }
    for (size_t i = 0; i < 4; i++) {
        const float *entries = i % 2 ? ascending_entries : shuffled_entries;
        check_run((qk_call){.family = QK_FAMILY_TABLE,
                            .count = 1001,
                            .entry_count = 99,
                            .scale = i == 1 ? 0.7 : 1,
                            .entries = entries,
                            .hints = i / 2 ? entries + 1 : NULL},
                  sample_bits() % 2);
    }
}

static void *pages_map(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(pages != MAP_FAILED);
    madvise(pages, size, MADV_NOHUGEPAGE);
    return pages;
}

/* Only the groups at either end of a grid run, so few of the pages are ever touched. */
static void check_count_beyond_32_bits(uint64_t rows, uint64_t columns)
{
    qk_format format = formats[NVFP4];
    format.size = sizeof format;
    format.group_size = 16;
    size_t count = rows * columns;
    qk_tensor values = {pages_map(2 * count), rows, columns, QK_TYPE_BFLOAT16, 0};
    qk_packed packed = reference_packed_describe(&format, rows, columns);
    float tensor_scale, scratch[QK_CUDA_SCRATCH_BYTES / 4];
    packed.codes.data = pages_map(count);
    packed.scales.data = pages_map(count);
    packed.tensor_scale.data = &tensor_scale;
    qk_conversion encode = {sizeof encode, QK_ENCODE, .format = &format, values, .packed = packed};
    qk_conversion decode = {sizeof decode, QK_DECODE, .format = &format, .output = values,
                            .packed = packed};
    reference_store(&values, count - 2, 6 * 448);
    reference_store(&values, count - 1, -1200);
    test_driver_sample_groups(1);
    CHECK(qk_cuda_convert(&encode, NULL, scratch, TEST_LARGE_GPU, NULL) == QK_OK);
    CHECK(qk_cuda_convert(&decode, NULL, NULL, TEST_LARGE_GPU, NULL) == QK_OK);
    test_driver_sample_groups(0);
    CHECK(tensor_scale == 1 && reference_load(&values, count - 1) == -3 * 448);
    CHECK(reference_load(&packed.scales, rows * packed.scales.columns - 1) == 0x7e);
    munmap(values.data, 2 * count);
    munmap(packed.codes.data, count);
    munmap(packed.scales.data, count);
}

/* This code's mantissa would otherwise be the payload. */
static void test_nan_is_stored_as_the_quiet_one(void)
{
    static const uint32_t quiet[] = {0xffc00000, 0xffc0, 0xfe00};
    qk_format format = formats[FP8];
    format.size = sizeof format;
    for (size_t i = 0; i < 2 * COUNT_OF(types); i++) {
        _Alignas(16) uint8_t codes[16] = {[14] = 0xff}, output[64];
        qk_conversion call = {sizeof call, QK_DECODE, .format = &format,
                              .output = {output, 1, 15 + i % 2, types[i / 2], 0},
                              .packed.codes = {codes, 1, 15 + i % 2, QK_TYPE_UINT8, 0}};
        CHECK(qk_cuda_convert(&call, NULL, NULL, 0, NULL) == QK_OK);
        size_t size = i < 2 ? 4 : 2;
        uint32_t stored = 0;
        memcpy(&stored, output + 14 * size, size);
        CHECK(stored == quiet[i / 2]);
    }
}

/* The test driver's grid takes two rounds of this, and the last elements are no whole octet. */
static void test_the_tensors_maximum_may_lie_anywhere(void)
{
    enum { COUNT = 9 * 4096 + 19 };
    static const size_t places[] = {0, 4000, COUNT - 4, COUNT - 1};
    static _Alignas(16) float values[COUNT];
    static uint8_t codes[COUNT], scales[COUNT];
    qk_format format = formats[NVFP4];
    format.size = sizeof format;
    format.group_size = 4;
    float tensor_scale, scratch[QK_CUDA_SCRATCH_BYTES / 4];
    qk_conversion call = {sizeof call, QK_ENCODE, .format = &format,
                          .input = {values, 1, COUNT, QK_TYPE_FLOAT32, 0},
                          .packed = reference_packed_describe(&format, 1, COUNT)};
    call.packed.codes.data = codes;
    call.packed.scales.data = scales;
    call.packed.tensor_scale.data = &tensor_scale;
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        values[places[i]] = -6 * 448 * (float)(i + 1);
        CHECK(qk_cuda_convert(&call, NULL, scratch, 0, NULL) == QK_OK);
        CHECK(tensor_scale == (float)(i + 1));
    }
}

static void entries_fill(void)
{
    for (size_t i = 0; i < COUNT_OF(signed_entries); i++)
        signed_entries[i] = (float)(i * i + 20 * i) / 256 - 0.375F;
    for (size_t i = 0; i < COUNT_OF(ascending_entries); i++)
        ascending_entries[i] = ldexpf((float)(8 + i % 8), (int)(i / 8) - 20);
    for (size_t i = 0; i < COUNT_OF(shuffled_entries); i++)
        shuffled_entries[i] = (float)(i * 77 % 512) / 64;
}

int main(int count, char **arguments)
{
    uint64_t first = count > 1 ? strtoull(arguments[1], NULL, 10) : 1;
    uint64_t rounds = count > 2 ? strtoull(arguments[2], NULL, 10) : 1;
    atexit(case_report);
    entries_fill();
    for (uint64_t seed = first; seed < first + rounds; seed++) {
        fprintf(stderr, "seed %" PRIu64 "\n", seed);
        sample_seed(seed);
        test_every_format();
        test_shapes();
        test_empty_tensors_keep_their_one_scale();
        test_random_cases();
        test_ieee_blocks_and_tables();
    }
    test_nan_is_stored_as_the_quiet_one();
    test_the_tensors_maximum_may_lie_anywhere();
    check_count_beyond_32_bits(1, ((uint64_t)1 << 32) + 4096);
    check_count_beyond_32_bits(((uint64_t)1 << 26) + 1, 72);
    check_count_beyond_32_bits(((uint64_t)1 << 26) + 8, 67);
    return 0;
}
