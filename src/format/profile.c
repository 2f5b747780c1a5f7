#include "format/profile.h"

#include "format/reader.h"
#include "model/gpu.h"
#include "model/implied.h"
#include "model/library_pin.h"
#include "model/normalise.h"

#include <string.h>

typedef struct {
    const char *key;
    JsonKind kind; /* text, flag, or an array of texts */
    size_t offset;
    Normaliser *normalise;
    const char *example;
} Fact;

/* A lock holds whatever the qpkg that wrote it knew, and has to open all the same. It is read as it
 * stands, so that a correction counts as a change. */
typedef enum { FROM_PERSON, FROM_LOCK, FROM_LOCK_TO_CORRECT } Provenance;

static const char *normalise_free_text(Arena *arena, const char *text)
{
    (void)arena;
    return text[0] ? text : NULL;
}

#define FACT(key, kind) #key, kind, offsetof(Host, key)

static const Fact facts[] = {
    {FACT(os, JSON_TEXT), normalise_os, "linux"},
    {FACT(arch, JSON_TEXT), normalise_arch, "x86_64"},
    {FACT(cpu, JSON_ARRAY), normalise_cpu_feature, "avx2"},
    {FACT(python_abi, JSON_TEXT), normalise_python_abi, "cp312"},
    {FACT(torch, JSON_TEXT), normalise_torch, "2.5.1+cu124"},
    {FACT(torch_debug, JSON_FLAG), normalise_flag, "true"},
    {FACT(nif, JSON_TEXT), normalise_nif, "2.16"},
    {FACT(libraries, JSON_ARRAY), library_pin_normalise, "nncf==3.4.0"},
    {FACT(glibc, JSON_TEXT), normalise_glibc, "2.35"},
    {FACT(musl, JSON_TEXT), normalise_musl, "1.2"},
    {FACT(macos, JSON_TEXT), normalise_macos, "14.0"},
    {FACT(glibcxx, JSON_TEXT), normalise_glibcxx, "3.4.30"},
    {FACT(msvc_runtime, JSON_TEXT), normalise_msvc_runtime, "14.38"},
    {FACT(torch_cxx11_abi, JSON_FLAG), normalise_flag, "true"},
    {FACT(torch_cuda, JSON_TEXT), normalise_cuda, "12.4"},
    {FACT(torch_rocm, JSON_FLAG), normalise_flag, "true"},
    {FACT(cuda_driver, JSON_TEXT), normalise_cuda_driver, "12.4"},
    {FACT(gpus, JSON_ARRAY), normalise_gpu, "8.6"},
    {FACT(tegra, JSON_FLAG), normalise_flag, "true"},
    {FACT(cuda_error, JSON_TEXT), normalise_free_text, "the driver did not answer"},
};

static TextList fact_keys(Arena *arena)
{
    TextList keys = {0};
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        LIST_PUSH(arena, &keys, facts[i].key);
    return keys;
}

static bool fail_value(Arena *arena, const Fact *fact, const char *word, Error *err)
{
    error_set(err, ERROR_OTHER, "`%s` is no value for `%s`, which looks like `%s`", word, fact->key,
              fact->example);
    if (spelling_is_rocm(arena, word) && fact->normalise != normalise_arch)
        error_hint(err, ROCM_NOT_SERVED);
    if (fact->normalise == normalise_cpu_feature)
        error_hint(err, "the features that this qpkg knows are %s",
                   text_join(arena, cpu_features_known(arena), ", "));
    if (fact->normalise == normalise_cuda_driver)
        error_hint(err, "give the `CUDA Version` that `nvidia-smi` shows");
    if (fact->normalise == normalise_gpu)
        error_hint(err, "`nvidia-smi --query-gpu=compute_cap --format=csv` shows each GPU's");
    return false;
}

static bool words_normalise(Arena *arena, const Fact *fact, Provenance from, TextList words,
                            Error *err)
{
    FOR_EACH (Text, word, words) {
        const char *normalised = fact->normalise(arena, *word);
        bool may_stay = from != FROM_PERSON && text_is_made_of(*word, LETTERS DIGITS "._-") &&
                        strlen(*word) <= 16;
        if (!normalised && !may_stay)
            return fail_value(arena, fact, *word, err);
        *word = normalised && from != FROM_LOCK ? normalised : *word;
    }
    return true;
}

/* The words of what stands after the `=` of a setting, or in a profile. */
static TextList words_of(Arena *arena, const Fact *fact, const char *text)
{
    return fact->normalise == normalise_gpu ? gpu_list_split(arena, text)
           : fact->kind == JSON_ARRAY       ? text_words(arena, text)
                                            : text_split(arena, text, '\0');
}

/* Every kind of fact is stored from a list of words; an empty one clears it. */
static bool fact_store(Arena *arena, const Fact *fact, Provenance from, const char *text,
                       Host *host, Error *err)
{
    TextList words = words_of(arena, fact, text);
    if (!words_normalise(arena, fact, from, words, err))
        return false;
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

static const char *value_read(Reader *reader, const Json *value, JsonKind kind)
{
    if (kind == JSON_ARRAY)
        return text_join(reader->arena, reader_expect_texts(reader, value), ",");
    value = reader_expect(reader, value, kind);
    return kind == JSON_TEXT ? json_as_text(value) : json_as_flag(value) ? "true" : "false";
}

/* `CUDA-Driver` as `cuda_driver`. */
static const char *key_fold(Arena *arena, const char *key)
{
    return text_join(arena, text_split(arena, text_lower(arena, key), '-'), "_");
}

/* The fact that `key` is, or is a misspelling or one word of. */
static const char *key_meant(Arena *arena, const char *key)
{
    TextList keys = fact_keys(arena);
    key = key_fold(arena, key);
    const char *meant = text_list_has(keys, key) ? key : text_nearest(key, keys);
    FOR_EACH (Text, known, keys)
        if (!meant && text_list_has(text_split(arena, *known, '_'), key))
            meant = *known;
    return meant;
}

/* A later qpkg may know more facts, but a key that is nearly a known one is a typo. */
static void misspellings_check(Reader *reader)
{
    FOR_EACH_MEMBER (member, reader->root) {
        const char *meant = key_meant(reader->arena, json_key(member));
        if (meant && !text_equal(meant, json_key(member)))
            reader_fail(reader, member, "is no fact; did you mean `%s`?", meant);
    }
}

static bool platform_check(const Host *host, Error *err)
{
    return (host->os && host->arch) ||
           fail(err, "`%s` is empty, and every machine has one", host->os ? "arch" : "os");
}

static bool facts_read(Reader reader, Provenance from, Host *host)
{
    *host = (Host){0};
    misspellings_check(&reader);
    read_text(&reader, reader.root, "os", REQUIRED);
    read_text(&reader, reader.root, "arch", REQUIRED);
    for (size_t i = 0; i < COUNT_OF(facts) && reader.ok; i++) {
        const Json *value = json_get(reader.root, facts[i].key);
        if (!value || json_is(value, JSON_NULL))
            continue;
        const char *text = value_read(&reader, value, facts[i].kind);
        reader.ok = reader.ok && fact_store(reader.arena, &facts[i], from, text, host, reader.err);
    }
    return reader.ok && platform_check(host, reader.err);
}

bool profile_parse(Arena *arena, Bytes bytes, Host *host, Error *err)
{
    return facts_read(reader_open_format(arena, bytes, err), FROM_LOCK, host);
}

bool profile_parse_saved(Arena *arena, Bytes bytes, Host *host, Error *err)
{
    return facts_read(reader_open_saved(arena, bytes, err), FROM_PERSON, host) &&
           implied_complete(arena, host, err);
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

bool profile_correct(Arena *arena, Host *host, Error *err)
{
    Reader reader = {arena, err, profile_json(arena, host), .ok = true};
    if (!facts_read(reader, FROM_LOCK_TO_CORRECT, host))
        return false;
    implied_correct(arena, host);
    return true;
}

static bool setting_apply(Arena *arena, const char *setting, Host *host, TextList *changed,
                          Error *err)
{
    const char *equals = strchr(setting, '=');
    if (!equals)
        return fail(err, "it should be FACT=VALUE, as in `gpus=8.0,8.6`");
    const char *key = key_fold(arena, text_slice(arena, setting, (size_t)(equals - setting)));
    LIST_PUSH(arena, changed, key);
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (text_equal(facts[i].key, key))
            return fact_store(arena, &facts[i], FROM_PERSON, equals + 1, host, err) &&
                   platform_check(host, err);
    error_set(err, ERROR_OTHER, "`%s` is no fact", key);
    return fail_with_hint(err, "the facts are %s", text_join(arena, fact_keys(arena), ", "));
}

bool profile_set(Arena *arena, Host *host, TextList settings, const Events *events, Error *err)
{
    const Host before = *host;
    TextList changed = {0};
    FOR_EACH (Text, setting, settings)
        if (!setting_apply(arena, *setting, host, &changed, err))
            return fail_while(err, "`--set %s` is wrong", *setting);
    return implied_update(arena, &before, changed, host, events, err) ||
           fail_while(err, "`--set` describes no machine");
}
