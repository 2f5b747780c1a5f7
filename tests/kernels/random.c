#include "random.h"

#include <string.h>

uint64_t random_state;

uint32_t random_bits(void)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(random_state >> 32);
}

int random_between(int low, int high)
{
    return low + (int)(random_bits() % (uint32_t)(high - low + 1));
}

float random_near(int exponent)
{
    int field = exponent < -127 ? 0 : exponent > 127 ? 254 : exponent + 127;
    uint32_t fraction = (random_bits() << random_between(0, 23)) + (uint32_t)random_between(-1, 1);
    uint32_t bits = (random_bits() & 0x80000000U) | (uint32_t)field << 23 | (fraction & 0x7fffffU);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

float random_value(int low_exponent, int high_exponent)
{
    static const uint32_t special[] = {0,          1,          0x7fffff,   0x7f7fffff,
                                       0x7f800000, 0x7f800001, 0x7fc00000, 0x7fffffff};
    int kind = random_between(0, 9);
    if (kind > 1)
        return random_near(random_between(low_exponent, high_exponent));
    uint32_t bits = kind ? random_bits() : special[random_between(0, 7)] | random_bits() << 31;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

float random_scale(void)
{
    return random_between(0, 1) ? 1 : random_value(-4, 4);
}
