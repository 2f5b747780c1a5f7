/* What a signature covers: no two readers may take the same bytes for different values. */
#include "expect.h"
#include "os/os.h"
#include "wrap/json.h"

#include <stdatomic.h>
#include <string.h>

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

static Bytes list_of(const char *item, size_t count)
{
    Buffer list = {.arena = &arena};
    for (size_t i = 0; i < count; i++) {
        buffer_add_text(&list, i ? "," : "[");
        buffer_add_text(&list, item);
    }
    buffer_add_text(&list, "]");
    return buffer_bytes(&list);
}

static void test_value_limit(void)
{
    /* The list itself is a value too. */
    static const struct {
        const char *item;
        size_t count;
        bool is_taken;
    } lists[] = {
        {"0", 99999, true},         {"0", 100000, false},           {"[ ]", 99999, true},
        {"{}", 100000, false},      {"[0]", 49999, true},           {"[0]", 50000, false},
        {"{\"\":0}", 50000, false}, {"\"8\"", 100000, false},       {"0    ", 100000, false},
        {"\"800\"", 110000, true},  {"\"\\\",,[{\"", 110000, true},
    };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const char *item = lists[i].item;
        Bytes list = list_of(item, lists[i].count);
        Arena own = {0};
        Json *json;
        Error err;
        EXPECT(json_parse(&own, list, &json, &err) == lists[i].is_taken, item);
        if (!lists[i].is_taken) {
            EXPECT(strstr(err.causes[0], "the limit is 100000"), item);
            EXPECT(!json_parse_lenient(&own, list.data) && !own.newest, item);
        }
        arena_release(&own);
    }
}

/* The digests of manifests and recipes rest on these bytes. */
static void test_layouts(void)
{
    const char *line = "{\"a\":[1,\"[,\\\"\"],\"b\":[[],{}],\"c\":{\"d\":null}}\n";
    Json *json;
    if (!EXPECT(json_parse(&arena, bytes_of(line), &json, &(Error){0}), line))
        return;
    const char *rest = "  \"b\": [\n    [],\n    {}\n  ],\n  \"c\": {\n    \"d\": null\n  }\n}\n";
    const char *indented =
        text_format(&arena, "{\n  \"a\": [\n    1,\n    \"[,\\\"\"\n  ],\n%s", rest);
    const char *compact = text_format(&arena, "{\n  \"a\": [1, \"[,\\\"\"],\n%s", rest);
    EXPECT(text_equal(json_print_line(&arena, json).data, line), line);
    EXPECT(text_equal(json_print(&arena, json).data, indented), line);
    EXPECT(text_equal(json_print_compact(&arena, json).data, compact), line);
}

static void test_printed_values(void)
{
    Json *text = json_text(&arena, "\n\x1b\x7f\xc2\x85\xff\\n\xc3\xa9");
    EXPECT(text_equal(json_print(&arena, text).data,
                      "\"\\u000a\\u001b\\u007f\\u0085\\ufffd\\\\n\xc3\xa9\"\n"),
           "escapes");
    EXPECT(text_equal(json_print(&arena, json_number(&arena, INT64_MAX)).data,
                      "9223372036854775807\n"),
           "a large number");
}

static void parse_repeatedly(void *mismatches)
{
    Bytes document = bytes_of("{\"a\":[1,2,3],\"b\":\"text\"}");
    for (int i = 0; i < 2000; i++) {
        Arena own = {0};
        Json *json;
        if (!json_parse(&own, document, &json, &(Error){0}) ||
            !bytes_equal(json_canonical(&own, json), document))
            ++*(atomic_int *)mismatches;
        arena_release(&own);
    }
}

static void test_threads(void)
{
    atomic_int mismatches = 0;
    OsThread threads[4];
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        threads[i] = (OsThread){parse_repeatedly, .state = &mismatches};
        EXPECT(os_start_thread(&threads[i]), "a thread starts");
    }
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        os_join_thread(&threads[i]);
    EXPECT(mismatches == 0, "four threads");
}

int main(void)
{
    test_threads();
    test_canonical_form();
    test_layouts();
    test_printed_values();
    test_refusals();
    test_value_limit();
    arena_release(&arena);
    return failures != 0;
}
