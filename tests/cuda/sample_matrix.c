#include "sample_matrix.h"

#include "check.h"
#include "scaled_reference.h"

#include <math.h>
#include <sanitizer/asan_interface.h>
#include <string.h>

enum { GUARD_BYTES = 64, GUARD = 0xa5 };

static uint64_t state;

void sample_seed(uint64_t seed)
{
    state = seed * 0x9e3779b97f4a7c15U;
}

uint32_t sample_bits(void)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((state ^ state >> 22) >> (22 + (state >> 61)));
}

/* Under AddressSanitizer the guards are poisoned too, which shows a read of them. */
void tensor_allocate(qk_tensor *tensor, size_t offset)
{
    if (!tensor->type)
        return;
    qk_tensor element = {NULL, 1, 1, tensor->type, 0};
    size_t before = GUARD_BYTES + offset * reference_tensor_bytes(&element);
    size_t size = reference_tensor_bytes(tensor);
    void *memory;
    CHECK(before < (size_t)2 * GUARD_BYTES);
    CHECK(posix_memalign(&memory, GUARD_BYTES, before + size + GUARD_BYTES) == 0);
    memset(memory, GUARD, before + size + GUARD_BYTES);
    tensor->data = (char *)memory + before;
    ASAN_POISON_MEMORY_REGION(memory, before);
    ASAN_POISON_MEMORY_REGION((char *)tensor->data + size, GUARD_BYTES);
}

void tensor_free(qk_tensor *tensor)
{
    if (!tensor->type)
        return;
    size_t before = GUARD_BYTES + (uintptr_t)tensor->data % GUARD_BYTES;
    size_t size = reference_tensor_bytes(tensor);
    uint8_t *memory = (uint8_t *)tensor->data - before;
    ASAN_UNPOISON_MEMORY_REGION(memory, before + size + GUARD_BYTES);
    for (size_t i = 0; i < before + GUARD_BYTES; i++)
        CHECK(memory[i < before ? i : i + size] == GUARD);
    free(memory);
}

/* Rare peaks decide their groups' scales, so an extreme that is missed or that leaks shows. */
void tensor_fill_values(const qk_tensor *tensor, int is_finite)
{
    static const float specials[] = {INFINITY, -INFINITY, NAN, -NAN, 1e-45F, -3.4e38F, 3e38F};
    static const int exponents[] = {0, 0, 0, 1, -3, 5, -12, -20, -130, 120};
    size_t count = tensor->rows * tensor->columns;
    int exponent = 0;
    for (size_t i = 0; i < count; i++) {
        if (sample_bits() % 64 == 0)
            exponent = exponents[sample_bits() % (is_finite ? 8 : 10)];
        uint32_t bits = sample_bits();
        uint32_t fraction = ((sample_bits() << (23 - bits % 24)) + bits / 32 % 3 - 1) & 0x7fffff;
        int lift = sample_bits() % (count / 4 + 1) == 0 ? 7 : -(int)(bits >> 29);
        float value = bits / 256 % 32 ? ldexpf(1 + (float)fraction / 0x1p23F, exponent + lift) : 0;
        if (!is_finite && sample_bits() % 200 == 0)
            value = SAMPLE_OF(specials);
        reference_store(tensor, i, bits >> 16 & 1 ? value : -value);
    }
}

void tensor_fill_bytes(const qk_tensor *tensor)
{
    for (size_t i = 0; tensor->type && i < reference_tensor_bytes(tensor); i++)
        ((uint8_t *)tensor->data)[i] = (uint8_t)sample_bits();
}
