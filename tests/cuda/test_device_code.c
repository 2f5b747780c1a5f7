/* The device code's arithmetic and indexing, run on the host and held against the slow reference.
 * Each array is allocated to its exact end, so the sanitizers see any access beyond it, and any
 * wide access that is not aligned. */
#include "check.h"
#include "qk_cuda.h"
#include "reference.h"
#include "test_driver.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define ON_GPU 0, NULL

/* A noise word is all zeros or all ones, so it decides between the two neighbours. */
typedef struct {
    size_t count, offset;
    float *input, *output, *uniform;
    uint32_t *noise;
    uint8_t *clamped;
} Sample;

static char description[128];
#define DESCRIBE(...) snprintf(description, sizeof description, __VA_ARGS__)

static uint32_t random_bits(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 32);
}

/* With a short fraction, which makes a tie in some format, or next to one. */
static float random_near_tie(int exponent, uint32_t spread)
{
    uint32_t fraction = (random_bits() << random_bits() % 24) + random_bits() % 3 - 1;
    float value = ldexpf(1 + (float)(fraction & 0x7fffff) / 0x1p23F,
                         exponent - (int)(random_bits() % spread));
    return random_bits() % 2 ? value : -value;
}

/* `offset` elements past an aligned address. */
static void *array_create(size_t count, size_t offset, size_t size)
{
    char *memory = malloc((count + offset) * size);
    CHECK(memory);
    memset(memory, 0x55, (count + offset) * size);
    return memory + offset * size;
}

static Sample sample_create(size_t count, size_t offset)
{
    static const float special[] = {0, -0.0F, INFINITY, -INFINITY, NAN, 1e-45F, -3.4e38F, 1e6F};
    Sample sample = {count,
                     offset,
                     array_create(count, offset, 4),
                     array_create(count, offset, 4),
                     array_create(count, offset, 4),
                     array_create(count, offset, 4),
                     array_create(count, offset, 1)};
    for (size_t i = 0; i < count; i++) {
        sample.input[i] = i % 97 == 96 ? special[i / 97 % COUNT_OF(special)]
                          : i % 5 == 4 ? random_near_tie(127, 270)
                                       : random_near_tie(9, 24);
        sample.uniform[i] = (float)(random_bits() >> 8) / 0x1p24F;
        sample.noise[i] = random_bits() % 2 ? UINT32_MAX : 0;
    }
    return sample;
}

static void sample_destroy(Sample sample)
{
    free(sample.input - sample.offset);
    free(sample.output - sample.offset);
    free(sample.uniform - sample.offset);
    free(sample.noise - sample.offset);
    free(sample.clamped - sample.offset);
}

static void expect(Sample sample, size_t i, float expected)
{
    float actual = sample.output[i];
    if (isnan(expected) ? isnan(actual)
                        : actual == expected && !signbit(actual) == !signbit(expected))
        return;
    fprintf(stderr, "%s, element %zu of %zu at offset %zu: %a gave %a, not %a\n", description, i,
            sample.count, sample.offset, sample.input[i], actual, expected);
    abort();
}

static Direction direction_of(const uint32_t *noise, size_t i)
{
    return !noise ? ROUND_NEAREST : noise[i] ? ROUND_UP : ROUND_DOWN;
}

static void check_float(Sample sample, int exponent_bits, int bits, qk_dialect dialect,
                        const uint32_t *noise)
{
    DESCRIBE("float e%dm%d, dialect %d, noise %d", exponent_bits, bits, dialect, noise != NULL);
    CHECK(qk_cuda_float(sample.input, noise, sample.output, sample.count, exponent_bits, bits,
                        dialect, ON_GPU) == QK_OK);
    for (size_t i = 0; i < sample.count; i++)
        expect(
            sample, i,
            reference_float(sample.input[i], exponent_bits, bits, dialect, direction_of(noise, i)));
}

static void check_fixed_nearest(Sample sample, int word_bits, int fraction_bits, uint32_t flags)
{
    DESCRIBE("nearest fixed %d.%d, flags %u", word_bits, fraction_bits, flags);
    CHECK(qk_cuda_fixed(sample.input, NULL, sample.output, sample.clamped, sample.count, word_bits,
                        fraction_bits, flags, ON_GPU) == QK_OK);
    float step = ldexpf(1, -fraction_bits);
    float limit = flags & QK_FIXED_CLAMP ? ldexpf(step, word_bits - 1) : INFINITY;
    float low = flags & QK_FIXED_SYMMETRIC ? step - limit : -limit, high = limit - step;
    for (size_t i = 0; i < sample.count; i++) {
        float rounded = roundf(ldexpf(sample.input[i], fraction_bits)) * step;
        expect(sample, i, rounded < low ? low : rounded > high ? high : rounded);
        CHECK(sample.clamped[i] == (rounded < low || rounded > high));
    }
}

/* With the result in place of the noise, as the Python binding has it. */
static void check_fixed_stochastic(Sample sample, int word_bits, int fraction_bits, uint32_t flags)
{
    DESCRIBE("stochastic fixed %d.%d, flags %u", word_bits, fraction_bits, flags);
    memcpy(sample.output, sample.uniform, sample.count * sizeof(float));
    CHECK(qk_cuda_fixed(sample.input, sample.output, sample.output, sample.clamped, sample.count,
                        word_bits, fraction_bits, flags, ON_GPU) == QK_OK);
    for (size_t i = 0; i < sample.count; i++) {
        bool clamped;
        expect(sample, i,
               reference_fixed(sample.input[i], sample.uniform[i], word_bits, fraction_bits, flags,
                               &clamped));
        CHECK(sample.clamped[i] == clamped);
    }
}

static void check_posit(Sample sample, int word_bits, int exponent_bits, float scale)
{
    DESCRIBE("posit(%d, %d), scale %g", word_bits, exponent_bits, scale);
    CHECK(qk_cuda_posit(sample.input, sample.output, sample.count, word_bits, exponent_bits, scale,
                        ON_GPU) == QK_OK);
    for (size_t i = 0; i < sample.count; i++)
        expect(sample, i, reference_posit(sample.input[i], word_bits, exponent_bits, scale));
}

static void check_activation(Sample sample, int word_bits, qk_activation activation)
{
    DESCRIBE("activation %d of %d bits", activation, word_bits);
    CHECK(qk_cuda_posit_activation(sample.input, sample.output, sample.count, word_bits, activation,
                                   ON_GPU) == QK_OK);
    for (size_t i = 0; i < sample.count; i++)
        expect(sample, i, reference_activation(sample.input[i], word_bits, activation));
}

/* The entries double every eight, from so close together that their distances tie. */
static void check_table(Sample sample, size_t length, bool ascending, bool hinted, float scale)
{
    DESCRIBE("table of %zu, ascending %d, hinted %d, scale %g", length, ascending, hinted, scale);
    float *values = array_create(length, 1, 4), *entries = array_create(length, 1, 4);
    float *hints = array_create(length, 1, 4);
    for (size_t i = 0; i < length; i++) {
        size_t rank = ascending ? i : random_bits() % length;
        values[i] = ldexpf((float)(8 + rank % 8), (int)(rank / 8) - 20);
        hints[i] = values[i] * 0.96875F;
    }
    CHECK(qk_cuda_upload(values, entries, length, ON_GPU) == QK_OK);
    CHECK(qk_cuda_table(sample.input, sample.output, sample.count, entries, hinted ? hints : NULL,
                        length, scale, ON_GPU) == QK_OK);
    for (size_t i = 0; i < sample.count; i++)
        expect(sample, i,
               reference_table(sample.input[i], values, hinted ? hints : NULL, length, scale));
    free(values - 1);
    free(entries - 1);
    free(hints - 1);
}

static void test_arithmetic(void)
{
    Sample sample = sample_create(3001, 0);
    for (int i = 0; i < 8 * 24; i++) {
        qk_dialect dialect = i / 8 % 2 ? QK_DIALECT_QTORCH_0_2 : QK_DIALECT_QTORCH_0_3;
        check_float(sample, 1 + i % 8, i / 8, dialect, i / 16 % 2 ? sample.noise : NULL);
    }
    for (int i = 0; i < 60; i++) {
        check_fixed_nearest(sample, 1 + i % 31, i / 2 - 6, (uint32_t)i % 4);
        check_fixed_stochastic(sample, 1 + i % 31, i / 2 - 6, (uint32_t)i % 4);
    }
    for (int i = 0; i < 15 * 4; i++)
        check_posit(sample, 2 + i % 15, i / 15, i % 2 ? 1 : -0.3F);
    for (int i = 0; i < 15 * 3; i++)
        check_activation(sample, 2 + i % 15, QK_ACTIVATION_SIGMOID + i / 15);
    static const size_t lengths[] = {0, 1, 2, 3, 31, 32, 33, 128, 255, 256, 257, 600};
    for (size_t i = 0; i < 4 * COUNT_OF(lengths); i++)
        check_table(sample, lengths[i / 4], i % 2, i / 2 % 2, i % 3 ? 1 : 0.7F);
    sample_destroy(sample);
}

/* The last count takes the test driver's grid through more than one round. */
static void test_every_length_and_alignment(void)
{
    static const size_t counts[] = {1,    2,    3,    4,    5,    1023,  1024,
                                    1025, 2047, 2048, 2049, 4099, 200003};
    for (size_t i = 0; i < 2 * COUNT_OF(counts); i++) {
        Sample sample = sample_create(counts[i / 2], i % 2 * (1 + i % 3));
        check_float(sample, 4, 3, QK_DIALECT_QTORCH_0_3, sample.noise);
        check_fixed_nearest(sample, 8, 2, QK_FIXED_CLAMP);
        check_fixed_stochastic(sample, 8, 2, QK_FIXED_CLAMP);
        check_table(sample, 9, i / 2 % 2, false, 1e-5F);
        sample_destroy(sample);
    }
}

/* A block's one large element decides its step, so a maximum that misses or leaks shows. */
static void blocks_fill(Sample sample, const size_t *shape, float *maxima)
{
    size_t blocks = shape[1], inner = shape[2];
    for (size_t i = 0; i < sample.count; i++)
        sample.input[i] = random_near_tie((int)(i / inner % blocks % 7) * 3, 4);
    for (size_t block = 0; block < blocks; block++) {
        size_t row = block % 3 ? random_bits() % shape[0] : shape[0] - 1;
        size_t column = block % 3 ? random_bits() % inner : inner - 1;
        float peak = block % 50 == 49 ? NAN : random_near_tie((int)(block % 7) * 3 + 1, 1);
        sample.input[(row * blocks + block) * inner + column] = peak;
        maxima[block] = fabsf(peak);
    }
}

static void check_block(const size_t *shape, size_t offset, bool stochastic)
{
    DESCRIBE("blocks [%zu][%zu][%zu], noise %d", shape[0], shape[1], shape[2], stochastic);
    Sample sample = sample_create(shape[0] * shape[1] * shape[2], offset);
    float *maxima = array_create(shape[1], 0, 4), *scratch = array_create(shape[1], 0, 4);
    blocks_fill(sample, shape, maxima);
    const uint32_t *noise = stochastic ? sample.noise : NULL;
    int word_bits = 5 + (int)(random_bits() % 18);
    CHECK(qk_cuda_block(sample.input, noise, sample.output, scratch, shape[0], shape[1], shape[2],
                        word_bits, ON_GPU) == QK_OK);
    for (size_t i = 0; i < sample.count; i++)
        expect(sample, i,
               reference_block(sample.input[i], maxima[i / shape[2] % shape[1]], word_bits,
                               direction_of(noise, i)));
    free(maxima);
    free(scratch);
    sample_destroy(sample);
}

static void test_block_shapes(void)
{
    static const size_t shapes[][3] = {
        /* By rows, with every size of subgroup. */
        {1, 1, 1},
        {1, 700, 1},
        {1, 300, 7},
        {1, 70, 12},
        {1, 40, 32},
        {1, 20, 49},
        {1, 9, 128},
        {1, 9, 512},
        {1, 5, 513},
        {1, 3, 2048},
        {1, 3, 4095},
        {4, 1, 1024},
        /* By runs. */
        {1, 1, 4097},
        {7, 1, 5001},
        {1, 3, 8192},
        {2, 3, 8196},
        {3, 2, 4099},
        /* By columns, narrower and wider than a group and than the grid. */
        {2, 2, 1},
        {9000, 3, 1},
        {700, 64, 1},
        {5, 1025, 1},
        {2, 20001, 1},
        {300, 5, 27},
        {9, 100, 49},
        {3, 700, 3},
        {6, 2, 4096},
        {11, 3, 1023},
        {2, 1023, 2},
    };
    for (size_t i = 0; i < sizeof shapes / sizeof shapes[0]; i++) {
        check_block(shapes[i], 0, i % 2);
        check_block(shapes[i], 1 + i % 3, i % 2 == 0);
    }
}

static void check_simulated_block(size_t count, int exponent, int word_bits, bool stochastic)
{
    DESCRIBE("simulated block of %d bits below 2^%d, noise %d", word_bits, exponent, stochastic);
    Sample sample = sample_create(count, 0);
    for (size_t i = 0; i < count; i++)
        sample.input[i] = random_near_tie(exponent, i == count - 1 ? 1 : 8);
    float scratch = INFINITY;
    CHECK(qk_cuda_block_simulated(sample.input, stochastic ? sample.uniform : NULL, sample.output,
                                  &scratch, count, word_bits, ON_GPU) == QK_OK);
    int step = (exponent < -127 ? -127 : exponent) + 2 - word_bits;
    for (size_t i = 0; i < count; i++) {
        float exact = ldexpf(sample.input[i], -step);
        double steps =
            stochastic ? nearbyint((double)(exact + sample.uniform[i]) - 0.5) : roundf(exact);
        expect(sample, i, ldexpf((float)steps, step));
    }
    sample_destroy(sample);
}

static void test_simulated_blocks(void)
{
    static const int exponents[] = {-135, -126, -110, -1, 0, 7, 126, 127};
    for (int i = 0; i < 8 * 6; i++)
        check_simulated_block(i % 7 ? 301 : 9001, exponents[i % 8], 1 + i / 16 * 21 / 2, i / 8 % 2);
}

/* Only the groups at either end of a grid run, so few of the pages are ever touched. */
static void test_counts_beyond_32_bits(void)
{
    size_t count = ((size_t)1 << 32) + 2048, last = count - 1;
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    float *array = mmap(NULL, count * sizeof *array, PROT_READ | PROT_WRITE, flags, -1, 0);
    CHECK(array != MAP_FAILED);
    madvise(array, count * sizeof *array, MADV_NOHUGEPAGE);
    float scratch[4];
    test_driver_sample_groups(1);

    array[last - 1024] = 1.3F;
    CHECK(qk_cuda_posit(array, array, count, 8, 1, 1, TEST_LARGE_GPU, NULL) == QK_OK);
    CHECK(array[last - 1024] == 1.3125F);
    /* By runs, by rows and by columns; `at` belongs to a group that runs. */
    const uint64_t shapes[][3] = {{1, 1, count}, {1, count / 2048, 2048}, {count / 4, 4, 1}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        size_t at = shapes[i][2] == 1 ? last - 1024 : last;
        array[at - 4] = 16;
        array[at] = 7;
        CHECK(qk_cuda_block(array, NULL, array, scratch, shapes[i][0], shapes[i][1], shapes[i][2],
                            4, TEST_LARGE_GPU, NULL) == QK_OK);
        CHECK(array[at - 4] == 16 && array[at] == 8);
    }
    test_driver_sample_groups(0);
    munmap(array, count * sizeof *array);
}

int main(void)
{
    test_arithmetic();
    test_every_length_and_alignment();
    test_block_shapes();
    test_simulated_blocks();
    test_counts_beyond_32_bits();
    return 0;
}
