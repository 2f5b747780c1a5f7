#include "format/wheel_name.h"

#include "model/host.h"
#include "model/name.h"
#include "wrap/crypto.h"

#include <inttypes.h>

/* pip knows no older manylinux on most processors. */
#define OLDEST_MANYLINUX "2.17"

const char *wheel_version(Arena *arena, Builds builds, const Build *build)
{
    Buffer version = {.arena = arena}, digests = {.arena = arena};
    TextList words = text_split_at(arena, text_lower(arena, build->label), "._-");
    Builds needed = builds_needed_by(arena, builds, build);
    buffer_format(&version, "%s%sqpkg", build->version.text, build->version.local ? "." : "+");
    FOR_EACH (Text, word, words) {
        int64_t number;
        if (text_to_number(*word, &number))
            buffer_format(&version, ".%" PRId64, number);
        else
            buffer_format(&version, ".%s", *word);
    }
    if (build->revision)
        buffer_format(&version, ".%" PRId64, build->revision);
    FOR_EACH (BuildRef, other, needed)
        buffer_add_text(&digests, (*other)->hashes.digest);
    /* With a letter first it sorts below a number, so that a later revision still wins. */
    if (needed.count)
        buffer_format(&version, ".d%.8s", crypto_digest(arena, buffer_bytes(&digests)));
    return buffer_text(&version);
}

static const char *python_tag(Arena *arena, Requirements needs)
{
    const char *exact = requirement_text(needs, "python_abi");
    const char *least = requirement_text(needs, "python_abi3");
    PythonAbi abi;
    if (python_abi_parse(exact, &abi))
        return text_format(arena, "cp%d%d-%s", abi.major, abi.minor, exact);
    return least ? text_format(arena, "cp%s-abi3", text_replace(arena, least, ".", ""))
                 : "py3-none";
}

static const char *versioned(Arena *arena, const char *system, const char *version)
{
    return text_format(arena, "%s_%" PRId64 "_%" PRId64, system, numbers_part(version, 0),
                       numbers_part(version, 1));
}

static const char *linux_tag(Arena *arena, Requirements needs)
{
    const char *glibc = requirement_text(needs, "glibc"), *musl = requirement_text(needs, "musl");
    if (glibc)
        return versioned(arena, "manylinux",
                         numbers_compare(glibc, OLDEST_MANYLINUX) > 0 ? glibc : OLDEST_MANYLINUX);
    return musl ? versioned(arena, "musllinux", musl) : "linux";
}

/* From macOS 11 on, tags count whole releases. */
static const char *macos_tag(Arena *arena, Requirements needs)
{
    const char *least = requirement_text(needs, "macos");
    if (least && numbers_part(least, 0) < 11)
        return versioned(arena, "macosx", least);
    return text_format(arena, "macosx_%" PRId64 "_0", least ? numbers_part(least, 0) : 11);
}

static const char *windows_tag(Arena *arena, Requirements needs)
{
    (void)arena, (void)needs;
    return "win";
}

static const char *platform_tag(Arena *arena, Requirements needs)
{
    static const struct {
        const char *os, *arch;
        const char *(*system)(Arena *arena, Requirements needs);
        const char *ending;
    } platforms[] = {
        {"linux", "x86_64", linux_tag, "_x86_64"},    {"linux", "aarch64", linux_tag, "_aarch64"},
        {"linux", "x86", linux_tag, "_i686"},         {"linux", "arm", linux_tag, "_armv7l"},
        {"linux", "ppc64le", linux_tag, "_ppc64le"},  {"linux", "ppc64", linux_tag, "_ppc64"},
        {"linux", "s390x", linux_tag, "_s390x"},      {"linux", "riscv64", linux_tag, "_riscv64"},
        {"macos", "x86_64", macos_tag, "_x86_64"},    {"macos", "aarch64", macos_tag, "_arm64"},
        {"windows", "x86_64", windows_tag, "_amd64"}, {"windows", "aarch64", windows_tag, "_arm64"},
        {"windows", "x86", windows_tag, "32"},
    };
    const char *os = requirement_text(needs, "os"), *arch = requirement_text(needs, "arch");
    for (size_t i = 0; i < COUNT_OF(platforms); i++)
        if (text_equal(os, platforms[i].os) && text_equal(arch, platforms[i].arch))
            return text_format(arena, "%s%s", platforms[i].system(arena, needs),
                               platforms[i].ending);
    return os || arch ? NULL : "any";
}

bool wheel_tag(Arena *arena, Requirements needs, const char **tag, Error *err)
{
    const char *platform = platform_tag(arena, needs);
    if (!platform)
        return fail(err, "wheels have no name for its platform");
    *tag = text_format(arena, "%s-%s", python_tag(arena, needs), platform);
    return true;
}

static const char *gpu_phrase(Arena *arena, const CudaCode *code)
{
    TextList targets = {0};
    text_list_add_prefixed(arena, &targets, "sm_", code->sm);
    text_list_add_prefixed(arena, &targets, "compute_", code->ptx);
    return text_format(arena, "%sa driver for CUDA %" PRId64 " and a GPU that runs %s",
                       code->optional ? "to use a GPU, " : "", numbers_part(code->toolkit, 0),
                       text_join(arena, targets, " or "));
}

static const char *need_phrase(Arena *arena, const Requirement *need)
{
    static const char *const titles[][2] = {{"glibcxx", "libstdc++ with GLIBCXX"},
                                            {"msvc_runtime", "the Visual C++ runtime"},
                                            {"torch_cuda", "a torch for CUDA"}};
    if (need->shape == SHAPE_CUDA)
        return gpu_phrase(arena, &need->cuda);
    if (text_equal(need->key, "cpu") && need->list.count)
        return text_format(arena, "a processor with %s", text_join(arena, need->list, ", "));
    if (text_equal(need->key, "torch_cxx11_abi"))
        return need->flag ? "a torch with the C++11 ABI" : "a torch with the pre-C++11 ABI";
    if (text_equal(need->key, "torch_debug"))
        return need->flag ? "a debug build of torch" : "a release build of torch";
    if (text_equal(need->key, "macos") && numbers_part(need->text, 0) >= 11 &&
        numbers_part(need->text, 1))
        return text_format(arena, "macOS %s", need->text);
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        if (text_equal(need->key, titles[i][0]))
            return text_format(arena, "%s %s", titles[i][1], need->text);
    return NULL;
}

TextList wheel_unchecked_needs(Arena *arena, Requirements needs)
{
    TextList phrases = {0};
    FOR_EACH (const Requirement, need, needs) {
        const char *phrase = need_phrase(arena, need);
        if (phrase)
            LIST_PUSH(arena, &phrases, phrase);
    }
    return phrases;
}

const char *wheel_loader_folder(Arena *arena, const char *name)
{
    return text_format(arena, "qpkg_%s.loader", name_for_files(arena, name));
}
