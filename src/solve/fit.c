#include "solve/fit.h"

#include "model/gpu.h"
#include "model/library_pin.h"
#include "solve/gpu_cover.h"

#include <inttypes.h>

typedef struct FitRule FitRule;

/* A check gives the reason against the build, or NULL. */
struct FitRule {
    const char *key;
    RequirementShape shape;
    const char *(*check)(const FitChecker *checker, const FitRule *rule, const Requirement *need);
    const char *title; /* of the thing that is needed */
    size_t fact;       /* where Host has it, for the checks that serve several rules */
};

FitChecker fit_checker_make(Arena *arena, const Host *host)
{
    FitChecker checker = {.arena = arena, .host = host};
    Error unreadable;
    checker.has_torch =
        host->torch && version_parse(arena, host->torch, &checker.torch, &unreadable);
    checker.has_python = python_abi_parse(host->python_abi, &checker.python);
    return checker;
}

static const char *reason_format(const FitChecker *checker, const char *format, ...) PRINTF_LIKE(2);

static const char *reason_format(const FitChecker *checker, const char *format, ...)
{
    if (checker->omits_reasons)
        return "";
    va_list arguments;
    va_start(arguments, format);
    const char *reason = text_format_list(checker->arena, format, arguments);
    va_end(arguments);
    return reason;
}

static const char *fact_of(const FitChecker *checker, const FitRule *rule)
{
    return *(const Text *)(const void *)((const char *)checker->host + rule->fact);
}

static const char *needs_but_has(const FitChecker *checker, const FitRule *rule, const char *needed,
                                 const char *place)
{
    const char *actual = fact_of(checker, rule);
    return reason_format(checker, "needs %s %s; this %s has %s", rule->title, needed, place,
                         actual ? actual : "none");
}

static const char *check_platform(const FitChecker *checker, const FitRule *rule,
                                  const Requirement *need)
{
    const char *actual = fact_of(checker, rule);
    if (text_equal(actual, need->text))
        return NULL;
    return reason_format(checker, "is for %s; this environment is %s", need->text,
                         actual ? actual : "not");
}

static const char *check_floor(const FitChecker *checker, const FitRule *rule,
                               const Requirement *need)
{
    const char *actual = fact_of(checker, rule);
    if (actual && numbers_compare(actual, need->text) >= 0)
        return NULL;
    return needs_but_has(checker, rule, need->text, "machine");
}

static const char *check_cpu(const FitChecker *checker, const FitRule *rule,
                             const Requirement *need)
{
    TextList missing = {0};
    FOR_EACH (Text, feature, need->list)
        if (!text_list_has(checker->host->cpu, *feature))
            LIST_PUSH(checker->arena, &missing, *feature);
    if (missing.count == 0)
        return NULL;
    return reason_format(checker, "needs %s, which this %s lacks",
                         text_join(checker->arena, missing, ", "), rule->title);
}

/* A host that lacks the library may get it later, in any version. */
static const char *check_library(const FitChecker *checker, const FitRule *rule,
                                 const Requirement *need)
{
    LibraryPin pin = library_pin_split(checker->arena, need->text);
    if (!pin.name)
        return reason_format(checker, "needs a newer qpkg, which can read its `%s`", rule->key);
    const char *actual = library_version_on(checker->host, pin.name);
    if (!actual || library_versions_match(checker->arena, actual, pin.version))
        return NULL;
    return reason_format(checker, "is for %s %s; this environment has %s", pin.name, pin.version,
                         actual);
}

static bool is_windows_debug_python(const FitChecker *checker)
{
    return checker->python.debug && text_equal(checker->host->os, "windows");
}

static const char *check_python_abi(const FitChecker *checker, const FitRule *rule,
                                    const Requirement *need)
{
    const PythonAbi *actual = &checker->python;
    PythonAbi abi;
    bool is_release_counterpart = checker->has_python && python_abi_parse(need->text, &abi) &&
                                  abi.major == actual->major && abi.minor == actual->minor &&
                                  abi.minor >= 8 && abi.free_threaded == actual->free_threaded &&
                                  !abi.debug;
    if (text_equal(need->text, checker->host->python_abi) ||
        (is_release_counterpart && !is_windows_debug_python(checker)))
        return NULL;
    return needs_but_has(checker, rule, need->text, "environment");
}

static const char *check_abi3(const FitChecker *checker, const FitRule *rule,
                              const Requirement *need)
{
    const PythonAbi *actual = &checker->python;
    if (!checker->has_python || actual->major != numbers_part(need->text, 0) ||
        actual->minor < numbers_part(need->text, 1))
        return needs_but_has(checker, rule, need->text, "environment");
    if (!actual->free_threaded && !is_windows_debug_python(checker))
        return NULL;
    return reason_format(checker, "uses Python's stable ABI, which a %s cannot load",
                         actual->free_threaded ? "free-threaded Python"
                                               : "debug Python on Windows");
}

static const char *check_torch(const FitChecker *checker, const FitRule *rule,
                               const Requirement *need)
{
    const Version *actual = &checker->torch;
    if (!checker->has_torch || actual->release[0] != numbers_part(need->text, 0) ||
        actual->release[1] != numbers_part(need->text, 1))
        return needs_but_has(checker, rule, need->text, "environment");
    if (!version_is_prerelease(actual))
        return NULL;
    return reason_format(
        checker, "needs a release of torch %s; this environment has %s, whose symbols differ",
        need->text, checker->host->torch);
}

static const char *check_torch_exact(const FitChecker *checker, const FitRule *rule,
                                     const Requirement *need)
{
    Version needed;
    Error unreadable;
    if (checker->has_torch && version_parse(checker->arena, need->text, &needed, &unreadable) &&
        version_compare(&checker->torch, &needed) == 0)
        return NULL;
    return needs_but_has(checker, rule, need->text, "environment");
}

static const char *check_torch_stable(const FitChecker *checker, const FitRule *rule,
                                      const Requirement *need)
{
    Version least;
    Error unreadable;
    if (checker->has_torch && version_parse(checker->arena, need->text, &least, &unreadable) &&
        version_compare(&checker->torch, &least) >= 0)
        return NULL;
    return needs_but_has(checker, rule, need->text, "environment");
}

static const char *check_torch_debug(const FitChecker *checker, const FitRule *rule,
                                     const Requirement *need)
{
    if (need->flag == (checker->host->torch_debug == FLAG_TRUE))
        return NULL;
    return reason_format(checker, "needs a %s build of %s; this environment's is %s",
                         need->flag ? "debug" : "release", rule->title,
                         need->flag ? "not one" : "a debug build");
}

static const char *check_nif(const FitChecker *checker, const FitRule *rule,
                             const Requirement *need)
{
    const char *actual = checker->host->nif;
    if (actual && numbers_part(actual, 0) == numbers_part(need->text, 0) &&
        numbers_compare(actual, need->text) >= 0)
        return NULL;
    return needs_but_has(checker, rule, need->text, "environment");
}

static const char *check_cxx_abi(const FitChecker *checker, const FitRule *rule,
                                 const Requirement *need)
{
    Flag actual = checker->host->torch_cxx11_abi;
    if (actual == (need->flag ? FLAG_TRUE : FLAG_FALSE))
        return NULL;
    return reason_format(checker, "needs a %s with the %s ABI; this environment has %s",
                         rule->title, need->flag ? "C++11" : "pre-C++11",
                         actual == FLAG_UNKNOWN ? "none" : "the other");
}

static const char *check_torch_cuda(const FitChecker *checker, const FitRule *rule,
                                    const Requirement *need)
{
    const char *actual = checker->host->torch_cuda;
    if (actual && numbers_part(actual, 0) == numbers_part(need->text, 0))
        return NULL;
    return reason_format(checker, "needs a %s for CUDA %s; this environment has %s%s", rule->title,
                         need->text,
                         actual                          ? "one for CUDA "
                         : host_uses_rocm(checker->host) ? "one for ROCm"
                         : checker->host->torch          ? "one without CUDA"
                                                         : "none",
                         actual ? actual : "");
}

static const char *check_gpu(const FitChecker *checker, const CudaCode *code, const char *gpu)
{
    Arena *arena = checker->arena;
    Cover cover = gpu_cover(checker->host, code, gpu);
    if (cover == COVER_PTX_TOO_NEW)
        return reason_format(checker,
                             "has only PTX for a GPU of capability %s, which needs a CUDA %s "
                             "driver; this machine has %s",
                             gpu, code->toolkit, checker->host->cuda_driver);
    bool is_jetson = checker->host->tegra == FLAG_TRUE || capability_is_jetson(capability_of(gpu));
    if (cover == COVER_NONE)
        return reason_format(checker, "has no code for a %sGPU of capability %s, only for sm_%s",
                             is_jetson ? "Jetson " : "", gpu,
                             text_join(arena, code->sm.count ? code->sm : code->ptx, ", sm_"));
    return NULL;
}

static const char *check_cuda(const FitChecker *checker, const FitRule *rule,
                              const Requirement *need)
{
    const Host *host = checker->host;
    if (host->gpus.count == 0 && (need->cuda.optional || checker->gpu_promised))
        return NULL;
    if (host->gpus.count == 0 && host->cuda_error)
        return reason_format(checker, "needs a GPU; this machine's driver is broken: %s",
                             host->cuda_error);
    if (host->gpus.count == 0)
        return "needs a GPU; this machine has none";
    int64_t major = numbers_part(need->cuda.toolkit, 0);
    if (!host->cuda_driver || numbers_part(host->cuda_driver, 0) < major)
        return needs_but_has(checker, rule, text_format(checker->arena, "%" PRId64, major),
                             "machine");
    const char *reason = NULL;
    FOR_EACH (Text, gpu, host->gpus)
        reason = reason ? reason : check_gpu(checker, &need->cuda, *gpu);
    return reason;
}

#define FACT(field) offsetof(Host, field)

static const FitRule rules[] = {
    {"os", SHAPE_TEXT, check_platform, NULL, FACT(os)},
    {"arch", SHAPE_TEXT, check_platform, NULL, FACT(arch)},
    {"library", SHAPE_TEXT, check_library, NULL, 0},
    {"cpu", SHAPE_LIST, check_cpu, "processor", 0},
    {"python_abi", SHAPE_TEXT, check_python_abi, "Python", FACT(python_abi)},
    {"python_abi3", SHAPE_TEXT, check_abi3, "at least Python", FACT(python_abi)},
    {"torch", SHAPE_TEXT, check_torch, "torch", FACT(torch)},
    {"torch_exact", SHAPE_TEXT, check_torch_exact, "exactly torch", FACT(torch)},
    {"torch_stable", SHAPE_TEXT, check_torch_stable, "at least torch", FACT(torch)},
    {"torch_debug", SHAPE_FLAG, check_torch_debug, "torch", 0},
    {"nif", SHAPE_TEXT, check_nif, "NIF version", FACT(nif)},
    {"glibc", SHAPE_TEXT, check_floor, "glibc", FACT(glibc)},
    {"musl", SHAPE_TEXT, check_floor, "musl", FACT(musl)},
    {"macos", SHAPE_TEXT, check_floor, "macOS", FACT(macos)},
    {"glibcxx", SHAPE_TEXT, check_floor, "libstdc++ with GLIBCXX", FACT(glibcxx)},
    {"msvc_runtime", SHAPE_TEXT, check_floor, "the Visual C++ runtime", FACT(msvc_runtime)},
    {"torch_cxx11_abi", SHAPE_FLAG, check_cxx_abi, "torch", 0},
    {"torch_cuda", SHAPE_TEXT, check_torch_cuda, "torch", 0},
    {"cuda", SHAPE_CUDA, check_cuda, "a driver for CUDA", FACT(cuda_driver)},
};

static const FitRule *rule_for(const Requirement *need)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (rules[i].shape == need->shape && text_equal(rules[i].key, need->key))
            return &rules[i];
    return NULL;
}

Mismatch fit_check(const FitChecker *checker, const Build *build)
{
    Mismatch first = {0};
    size_t first_place = SIZE_MAX, mismatch_count = 0;
    FOR_EACH (const Requirement, need, build->needs) {
        const FitRule *rule = rule_for(need);
        size_t place = rule ? (size_t)(rule - rules) : COUNT_OF(rules);
        if (mismatch_count > 1 && place > first_place)
            continue;
        const char *reason =
            rule ? rule->check(checker, rule, need)
                 : reason_format(checker, "needs a newer qpkg, which knows `%s`", need->key);
        mismatch_count += reason != NULL;
        if (reason && place < first_place) {
            first = (Mismatch){.fact = need->key, .reason = reason};
            first_place = place;
        }
    }
    first.is_only_mismatch = mismatch_count == 1;
    return first;
}

TextList fit_keys(Arena *arena)
{
    TextList keys = {0};
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        LIST_PUSH(arena, &keys, rules[i].key);
    return keys;
}

bool fit_understands(const Requirement *need)
{
    return rule_for(need) != NULL;
}
