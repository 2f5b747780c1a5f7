/* What a signature covers: no two readers may take the same bytes for different values. */
#include "expect.h"
#include "wrap/json.h"

static Arena arena;

static void test_canonical_form(void)
{
    static const char *const forms[][2] = {
        {"{ \"b\": [1, true, null],\r\n \"B\": -7, \"a\": {} }",
         "{\"B\":-7,\"a\":{},\"b\":[1,true,null]}"},
        {"[\"\\n\\\"\\\\\\/\\u00e9\\ud83d\\ude00\"]", "[\"\n\\\"\\\\/\xc3\xa9\xf0\x9f\x98\x80\"]"},
        {"[4294967296,999999999999999]", "[4294967296,999999999999999]"},
        {"\xef\xbb\xbf[]", "[]"},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        Json *json, *again;
        if (!EXPECT(json_parse(&arena, bytes_of(forms[i][0]), &json, &(Error){0}), forms[i][0]) ||
            !EXPECT(json_parse(&arena, json_print(&arena, json), &again, &(Error){0}), forms[i][0]))
            continue;
        EXPECT(bytes_equal(json_canonical(&arena, json), bytes_of(forms[i][1])), forms[i][0]);
        EXPECT(bytes_equal(json_canonical(&arena, again), bytes_of(forms[i][1])), forms[i][0]);
    }
}

static void test_refusals(void)
{
    static const char *const ambiguous[] = {
        "",
        "[1.0]",
        "[1e2]",
        "[01]",
        "[1.]",
        "[9007199254740993]",
        "{\"a\":1,\"a\":2}",
        "{\"a\":1,\"\\u0061\":2}",
        "[\"\\u0000\"]",
        "[\"\\uZZZZ\"]",
        "[\"\\ud83d\"]",
        "[\"\n\"]",
        "[\"\xff\"]",
        "[\x01 1]",
        "[] []",
        "[1,]",
        "[\"open",
    };
    Json *json;
    for (size_t i = 0; i < COUNT_OF(ambiguous); i++)
        EXPECT(!json_parse(&arena, bytes_of(ambiguous[i]), &json, &(Error){0}), ambiguous[i]);
    EXPECT(!json_parse(&arena, (Bytes){"[]\0[]", 5}, &json, &(Error){0}), "a NUL");
    Buffer deep = {.arena = &arena};
    for (int i = 0; i < 200000; i++)
        buffer_add_text(&deep, i < 100000 ? "[" : "]");
    EXPECT(!json_parse(&arena, buffer_bytes(&deep), &json, &(Error){0}), "deep nesting");
}

int main(void)
{
    test_canonical_form();
    test_refusals();
    arena_release(&arena);
    return failures != 0;
}
