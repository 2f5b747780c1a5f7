#include "format/requires.h"

#include "model/gpu.h"
#include "model/library_pin.h"

static void text_normalise(Reader *reader, const Json *at, Text *text, Normaliser *normalise,
                           const char *example)
{
    const char *normalised = normalise(reader->arena, *text);
    if (normalised)
        *text = normalised;
    else
        reader_fail(reader, at, "has `%s`, which no machine has; it should look like \"%s\"", *text,
                    example);
}

const char *requires_read_fact(Reader *reader, const Json *object, const char *key,
                               Normaliser *normalise, const char *example)
{
    const char *text = read_text(reader, object, key, REQUIRED);
    text_normalise(reader, json_get(object, key), &text, normalise, example);
    return text;
}

void requires_normalise_targets(Reader *reader, const Json *at, TextList targets)
{
    FOR_EACH (Text, target, targets)
        text_normalise(reader, at, target, gpu_target_normalise, "86");
}

/* A later qpkg may know more features, but one that is nearly a known one is a typo. */
static void features_normalise(Reader *reader, const Json *at, TextList features)
{
    Arena *arena = reader->arena;
    FOR_EACH (Text, feature, features) {
        const char *normalised = normalise_cpu_feature(arena, *feature);
        *feature = normalised ? normalised : text_lower(arena, *feature);
        const char *nearest = normalised ? NULL : text_nearest(*feature, cpu_features_known(arena));
        if (nearest)
            reader_fail(reader, at,
                        "has `%s`, which qpkg finds in no processor; did you mean `%s`?", *feature,
                        nearest);
    }
}

static void value_normalise(Reader *reader, const Json *at, Requirement *need)
{
    static const struct {
        const char *key;
        Normaliser *normalise;
        const char *example;
    } rows[] = {
        {"os", normalise_os, "linux"},
        {"arch", normalise_arch, "x86_64"},
        {"library", library_pin_normalise, "nncf==3.4.0"},
        {"python_abi", normalise_python_abi, "cp312"},
        {"python_abi3", normalise_python_version, "3.9"},
        {"torch", normalise_torch, "2.5"},
        {"torch_exact", normalise_torch, "2.6.0a0+df5bbc0"},
        {"torch_stable", normalise_torch, "2.10"},
        {"nif", normalise_nif, "2.16"},
        {"glibc", normalise_glibc, "2.28"},
        {"musl", normalise_musl, "1.2"},
        {"macos", normalise_macos, "14.0"},
        {"glibcxx", normalise_glibcxx, "3.4.30"},
        {"msvc_runtime", normalise_msvc_runtime, "14.38"},
        {"torch_cuda", normalise_cuda, "12"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (text_equal(need->key, rows[i].key))
            text_normalise(reader, at, &need->text, rows[i].normalise, rows[i].example);
}

void requires_normalise(Reader *reader, const Json *object, Requirements needs)
{
    FOR_EACH (Requirement, need, needs) {
        const Json *at = json_get(object, need->key);
        if (need->shape == SHAPE_TEXT) {
            value_normalise(reader, at, need);
        } else if (need->shape == SHAPE_LIST) {
            features_normalise(reader, at, need->list);
        } else if (need->shape == SHAPE_CUDA) {
            text_normalise(reader, at, &need->cuda.toolkit, normalise_cuda, "12.4");
            requires_normalise_targets(reader, at, need->cuda.sm);
            requires_normalise_targets(reader, at, need->cuda.ptx);
        }
    }
}
