#include "model/gpu.h"

#include "model/version.h"

#include <inttypes.h>
#include <string.h>

/* Below it, NVIDIA adds no more capabilities. */
enum { FIRST_OPEN_CAPABILITY = 100 };

static const int cards[] = {20, 21, 30, 35, 37, 50,  52,  60,  61,  70, 75,
                            80, 86, 88, 89, 90, 100, 103, 107, 120, 121};
static const int jetsons[] = {32, 53, 62, 72, 87, 101, 110};
/* A target with the suffix `f` runs on the later members of its family. */
static const int families[][3] = {{100, 103, 107}, {120, 121}};

static bool is_among(int64_t capability, const int *list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (list[i] && list[i] == capability)
            return true;
    return false;
}

int64_t capability_of(const char *gpu)
{
    return numbers_part(gpu, 0) * 10 + numbers_part(gpu, 1);
}

const char *capability_text(Arena *arena, int64_t capability)
{
    return text_format(arena, "%" PRId64 ".%" PRId64, capability / 10, capability % 10);
}

bool capability_is_known(int64_t capability)
{
    return is_among(capability, cards, COUNT_OF(cards)) || capability_is_jetson(capability);
}

bool capability_is_jetson(int64_t capability)
{
    return is_among(capability, jetsons, COUNT_OF(jetsons));
}

/* ---- What runs where ---- */

static bool share_family(int64_t a, int64_t b)
{
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (is_among(a, families[i], COUNT_OF(families[i])))
            return is_among(b, families[i], COUNT_OF(families[i]));
    return false;
}

bool ptx_runs_on(const char *target, int64_t capability)
{
    int64_t number = numbers_part(target, 0);
    const char *suffix = target + strspn(target, DIGITS);
    if (text_equal(suffix, "a"))
        return number == capability;
    if (text_equal(suffix, "f"))
        return number == capability || (number < capability && share_family(number, capability));
    return !suffix[0] && number <= capability;
}

/* A Jetson shares cubins with no other GPU, in either direction. */
bool cubin_runs_on(const char *target, int64_t capability)
{
    int64_t number = numbers_part(target, 0);
    bool is_shared = number / 10 == capability / 10 && !capability_is_jetson(number) &&
                     !capability_is_jetson(capability);
    return (number == capability || is_shared) && ptx_runs_on(target, capability);
}

/* ---- Spellings ---- */

static const char *prefix_skip(const char *text)
{
    static const char *const prefixes[] = {"sm_", "sm-", "sm", "compute_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(text, prefixes[i]))
            return text + strlen(prefixes[i]);
    return text;
}

const char *gpu_target_normalise(Arena *arena, const char *text)
{
    const char *start = prefix_skip(text_lower(arena, text));
    size_t digits = strspn(start, DIGITS), length = strspn(start, DIGITS ".");
    bool has_dot = length == digits + 2 && start[length - 1] != '.';
    if (digits == 0 || digits > 3 || (length > digits && !has_dot))
        return NULL;
    int64_t number = has_dot ? capability_of(start) : numbers_part(start, 0);
    const char *rest = start + length;
    int suffix = (*rest == 'a' && number >= 90) || (*rest == 'f' && number >= 100);
    bool may_exist = capability_is_known(number) ||
                     (number >= FIRST_OPEN_CAPABILITY && number <= CAPABILITY_LIMIT);
    if (!may_exist || (rest[suffix] && !text_equal(rest + suffix, "+ptx")))
        return NULL;
    return text_format(arena, "%" PRId64 "%.*s", number, suffix, rest);
}

static const char *architecture_expand(const char *item)
{
    static const char *const names[][2] = {
        {"kepler", "3.5+ptx"},       {"kepler+tesla", "3.7"},
        {"maxwell", "5.0 5.2+ptx"},  {"maxwell+tegra", "5.3"},
        {"pascal", "6.0 6.1+ptx"},   {"volta", "7.0+ptx"},
        {"volta+tegra", "7.2"},      {"turing", "7.5+ptx"},
        {"ampere", "8.0 8.6+ptx"},   {"ampere+tegra", "8.7"},
        {"ada", "8.9+ptx"},          {"hopper", "9.0+ptx"},
        {"blackwell+tegra", "11.0"}, {"blackwell", "10.0 10.3 12.0 12.1+ptx"},
        {"rubin", "10.7+ptx"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal(item, names[i][0]))
            return names[i][1];
    return item;
}

TextList gpu_list_split(Arena *arena, const char *list)
{
    TextList words = text_words(arena, text_lower(arena, list));
    FOR_EACH (Text, word, words)
        *word = architecture_expand(*word);
    return text_split(arena, text_join(arena, words, " "), ' ');
}
