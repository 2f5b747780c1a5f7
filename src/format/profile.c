#include "format/profile.h"

#include "format/reader.h"
#include "model/version.h"

#include <string.h>

typedef struct {
    const char *key;
    JsonKind kind; /* text, flag, or an array of texts */
    size_t offset;
    bool (*is_valid)(const char *text);
    const char *example;
} Fact;

static bool is_word(const char *text)
{
    return text_is_made_of(text, "abcdefghijklmnopqrstuvwxyz" DIGITS "._-");
}

static bool is_numbers(const char *text)
{
    return text_is_made_of(text, DIGITS ".") && text[0] != '.';
}

static bool is_capability(const char *text)
{
    const char *dot = strchr(text, '.');
    return is_numbers(text) && dot && dot - text <= 2 && strlen(dot) == 2 && dot[1] != '.';
}

static bool is_python_abi(const char *text)
{
    return python_abi_parse(text, &(PythonAbi){0});
}

static bool is_sentence(const char *text)
{
    return text[0] != '\0';
}

static bool is_version(const char *text)
{
    Arena scratch = {0};
    Error ignored;
    bool ok = version_parse(&scratch, text, &(Version){0}, &ignored);
    arena_release(&scratch);
    return ok;
}

#define FACT(key, kind) #key, kind, offsetof(Host, key)

static const Fact facts[] = {
    {FACT(os, JSON_TEXT), is_word, "linux"},
    {FACT(arch, JSON_TEXT), is_word, "x86_64"},
    {FACT(cpu, JSON_ARRAY), is_word, "avx2"},
    {FACT(python_abi, JSON_TEXT), is_python_abi, "cp312"},
    {FACT(torch, JSON_TEXT), is_version, "2.5.1+cu124"},
    {FACT(torch_debug, JSON_FLAG), NULL, "true"},
    {FACT(nif, JSON_TEXT), is_numbers, "2.16"},
    {FACT(glibc, JSON_TEXT), is_numbers, "2.35"},
    {FACT(musl, JSON_TEXT), is_numbers, "1.2"},
    {FACT(macos, JSON_TEXT), is_numbers, "14.0"},
    {FACT(glibcxx, JSON_TEXT), is_numbers, "3.4.30"},
    {FACT(msvc_runtime, JSON_TEXT), is_numbers, "14.38"},
    {FACT(torch_cxx11_abi, JSON_FLAG), NULL, "true"},
    {FACT(torch_cuda, JSON_TEXT), is_numbers, "12.4"},
    {FACT(cuda_driver, JSON_TEXT), is_numbers, "12.4"},
    {FACT(gpus, JSON_ARRAY), is_capability, "8.6"},
    {FACT(tegra, JSON_FLAG), NULL, "true"},
    {FACT(cuda_error, JSON_TEXT), is_sentence, "the driver did not answer"},
};

static TextList fact_keys(Arena *arena)
{
    TextList keys = {0};
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        LIST_PUSH(arena, &keys, facts[i].key);
    return keys;
}

/* Every kind of fact is stored from a list of words; an empty one clears it. */
static bool fact_store(const Fact *fact, Host *host, TextList words, Error *err)
{
    FOR_EACH (Text, word, words)
        if (fact->is_valid ? !fact->is_valid(*word)
                           : !text_equal(*word, "true") && !text_equal(*word, "false"))
            return fail(err, "`%s` is no value for `%s`, which looks like `%s`", *word, fact->key,
                        fact->example);
    void *place = (char *)host + fact->offset;
    const char *first = words.count ? words.items[0] : NULL;
    if (fact->kind == JSON_ARRAY)
        *(TextList *)place = words;
    else if (fact->kind == JSON_TEXT)
        *(Text *)place = first;
    else
        *(Flag *)place = !first ? FLAG_UNKNOWN : text_equal(first, "true") ? FLAG_TRUE : FLAG_FALSE;
    return true;
}

static TextList words_read(Reader *reader, const Json *value, JsonKind kind)
{
    if (kind == JSON_ARRAY)
        return reader_expect_texts(reader, value);
    TextList words = {0};
    value = reader_expect(reader, value, kind);
    LIST_PUSH(reader->arena, &words,
              kind == JSON_TEXT ? value->text
              : value->flag     ? "true"
                                : "false");
    return words;
}

/* A later qpkg may know more facts, but a key that is nearly a known one is a slip of the pen. */
static void misspellings_check(Reader *reader)
{
    TextList keys = fact_keys(reader->arena);
    FOR_EACH (const JsonMember, member, reader->root->members) {
        const char *nearest = text_nearest(member->key, keys);
        if (nearest && !text_list_has(keys, member->key))
            reader_fail(reader, member->value, "is no fact; did you mean `%s`?", nearest);
    }
}

bool profile_parse(Arena *arena, Bytes bytes, Host *host, Error *err)
{
    Reader reader = reader_open_format(arena, bytes, err);
    *host = (Host){0};
    misspellings_check(&reader);
    read_text(&reader, reader.root, "os", REQUIRED);
    read_text(&reader, reader.root, "arch", REQUIRED);
    for (size_t i = 0; i < COUNT_OF(facts) && reader.ok; i++) {
        const Json *value = json_get(reader.root, facts[i].key);
        if (!value || value->kind == JSON_NULL)
            continue;
        TextList words = words_read(&reader, value, facts[i].kind);
        reader.ok = reader.ok && fact_store(&facts[i], host, words, err);
    }
    return reader.ok;
}

static Json *fact_json(Arena *arena, const Fact *fact, const Host *host)
{
    const void *place = (const char *)host + fact->offset;
    if (fact->kind == JSON_TEXT)
        return json_text(arena, *(const Text *)place);
    if (fact->kind == JSON_ARRAY) {
        const TextList *list = place;
        return list->count ? json_texts(arena, *list) : NULL;
    }
    const Flag *flag = place;
    return *flag == FLAG_UNKNOWN ? NULL : json_flag(arena, *flag == FLAG_TRUE);
}

Json *profile_json(Arena *arena, const Host *host)
{
    Json *profile = document_new(arena);
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        json_set(arena, profile, facts[i].key, fact_json(arena, &facts[i], host));
    return profile;
}

bool profile_set(Arena *arena, Host *host, const char *assignment, Error *err)
{
    const char *equals = strchr(assignment, '=');
    if (!equals)
        return fail(err, "it should be FACT=VALUE, as in `gpus=8.0,8.6`");
    const char *key = text_slice(arena, assignment, (size_t)(equals - assignment));
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (text_equal(facts[i].key, key))
            return fact_store(
                &facts[i], host,
                text_split(arena, equals + 1, facts[i].kind == JSON_ARRAY ? ',' : '\n'), err);
    error_set(err, ERROR_OTHER, "`%s` is no fact", key);
    return fail_with_hint(err, "the facts are %s", text_join(arena, fact_keys(arena), ", "));
}
