/* PEP 440's order, normal forms and ranges. */
#include "expect.h"
#include "model/version.h"

static Arena arena;

static Version version_of(const char *text)
{
    Version version = {.text = ""};
    Error err;
    EXPECT(version_parse(&arena, text, &version, &err), text);
    return version;
}

static void test_order(void)
{
    TextList ascending =
        text_split(&arena,
                   "0.9 1.0.dev1 1.0a1.dev1 1.0a1 1.0a1.post1 1.0a10 1.0b1 1.0rc1 "
                   "1.0 1.0+abc 1.0+abc.2 1.0+abc.10 1.0+5 1.0.post1.dev1 1.0.post1 "
                   "1.0.1 1.9 1.10 1!0.1",
                   ' ');
    for (size_t i = 0; i < ascending.count; i++) {
        for (size_t j = 0; j < ascending.count; j++) {
            Version a = version_of(ascending.items[i]), b = version_of(ascending.items[j]);
            int order = version_compare(&a, &b);
            EXPECT((order < 0) == (i < j) && (order > 0) == (i > j),
                   text_format(&arena, "%s and %s", a.text, b.text));
        }
    }
}

static void test_normal_forms(void)
{
    static const char *const forms[][2] = {
        {"v1.02", "1.2"},
        {"1.0-ALPHA.1", "1.0a1"},
        {"1.0c2", "1.0rc2"},
        {"1.0-1", "1.0.post1"},
        {"1.0.rev", "1.0.post0"},
        {"1.0_dev", "1.0.dev0"},
        {"2.5.1+CU124", "2.5.1+cu124"},
        {"1+a-b_c", "1+a.b.c"},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        EXPECT(text_equal(version_of(forms[i][0]).text, forms[i][1]), forms[i][0]);
    static const char *const wrong[] = {
        "", "one", "1.", "1..2", "1+", "1.0/..", "99999999999999999999"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        EXPECT(!version_parse(&arena, wrong[i], &(Version){0}, &(Error){0}), wrong[i]);
}

static void range_expect(const char *text, const char *versions, bool is_inside)
{
    Range range = {0};
    EXPECT(range_parse(&arena, text, &range, &(Error){0}), text);
    TextList list = text_split(&arena, versions, ' ');
    FOR_EACH (Text, item, list) {
        Version version = version_of(*item);
        EXPECT(range_contains(&range, &version) == is_inside,
               text_format(&arena, "%s in %s", *item, text));
    }
}

static void test_ranges(void)
{
    static const char *const ranges[][3] = {
        {"==1.2", "1.2 1.2.0 1.2+cpu", "1.2.1 1.2rc1 1.2.post1"},
        {"==1.2+cpu", "1.2+cpu", "1.2 1.2+cu124"},
        {"==1.2.*", "1.2 1.2.9 1.2rc1", "1.20 1.3"},
        {"!=1.2.*", "1.3 1.20", "1.2.1"},
        {"~=1.4.2", "1.4.2 1.4.9", "1.4.1 1.5"},
        {"~=1.4", "1.4 1.9", "1.3 2.0"},
        {" >= 1 , <2", "1 1.99", "0.9 2 2.0rc1"},
        {">1.0", "1.0.1", "1.0 1.0.post1 1.0+cpu"},
        {"<=1.0", "1.0 1.0+cpu", "1.0.post1"},
    };
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        range_expect(ranges[i][0], ranges[i][1], true);
        range_expect(ranges[i][0], ranges[i][2], false);
    }
    static const char *const wrong[] = {"1.2", "=1.2", ">=", "~=1", ">=1.*"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        EXPECT(!range_parse(&arena, wrong[i], &(Range){0}, &(Error){0}), wrong[i]);
}

int main(void)
{
    test_order();
    test_normal_forms();
    test_ranges();
    arena_release(&arena);
    return failures != 0;
}
