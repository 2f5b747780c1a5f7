#include "model/implied.h"

#include "model/normalise.h"
#include "model/version.h"

#include <string.h>

/* What the label of one of PyTorch's own builds says, as in `2.5.1+cu121`. */
typedef struct {
    bool is_known;
    const char *cuda; /* NULL for a build without */
    bool is_mistyped; /* it is meant to name a CUDA, and names none */
} TorchLabel;

/* `rest` follows the `cu` or `cuda` of a label, as `121`, `12.1` or `128.post1`. */
static TorchLabel cuda_label_of(Arena *arena, const char *rest)
{
    size_t length = strspn(rest, DIGITS);
    if (length == 0)
        return (TorchLabel){.is_mistyped = !rest[0] || (strchr("._-", rest[0]) && rest[1] &&
                                                        strchr(DIGITS, rest[1]))};
    const char *number = text_slice(arena, rest, length), *cuda = normalise_cuda(arena, number);
    size_t minor = strspn(rest + length, "._-") == 1 ? strspn(rest + length + 1, DIGITS) : 0;
    if (minor && text_equal(cuda, number))
        cuda = normalise_cuda(arena,
                              text_format(arena, "%s.%.*s", number, (int)minor, rest + length + 1));
    return (TorchLabel){cuda != NULL, cuda, .is_mistyped = !cuda};
}

static TorchLabel label_of(Arena *arena, const char *torch)
{
    const char *plus = torch ? strchr(torch, '+') : NULL, *local = plus ? plus + 1 : "";
    const char *word = text_slice(arena, local, strcspn(local, "._-"));
    if (text_starts_with(local, "cu") && !text_equal(local, "cuda"))
        return cuda_label_of(arena,
                             local + strlen(text_starts_with(local, "cuda") ? "cuda" : "cu"));
    return (TorchLabel){.is_known = text_equal(word, "cpu") || text_equal(word, "xpu") ||
                                    spelling_is_rocm(arena, word)};
}

bool implied_check_label(Arena *arena, const Host *host, Error *err)
{
    if (!label_of(arena, host->torch).is_mistyped)
        return true;
    error_set(err, ERROR_OTHER, "`%s` in torch %s names no version of CUDA",
              strchr(host->torch, '+'), host->torch);
    return fail_with_hint(err,
                          "give all of `torch.__version__`; the label of CUDA 12.1 is `+cu121`");
}

static bool label_contradicts(TorchLabel label, const char *cuda)
{
    if (!label.is_known || !label.cuda || !cuda)
        return label.is_known && !text_equal(label.cuda, cuda);
    bool have_minors = strchr(label.cuda, '.') && strchr(cuda, '.');
    return numbers_part(label.cuda, 0) != numbers_part(cuda, 0) ||
           (have_minors && numbers_part(label.cuda, 1) != numbers_part(cuda, 1));
}

static bool label_check(Arena *arena, const Host *host, Error *err)
{
    TorchLabel label = label_of(arena, host->torch);
    if (!label_contradicts(label, host->torch_cuda))
        return true;
    error_set(err, ERROR_OTHER, "torch %s is a build %s%s, and `torch_cuda` is %s", host->torch,
              label.cuda ? "for CUDA " : "without CUDA", label.cuda ? label.cuda : "",
              host->torch_cuda ? host->torch_cuda : "empty");
    return fail_with_hint(err, "leave `torch_cuda` out, since torch's version tells it");
}

/* PyTorch's Linux wheels changed over in 2.6. Without a label, an older torch may be conda's. */
static Flag cxx11_abi_of(Arena *arena, const Host *host)
{
    TorchLabel label = label_of(arena, host->torch);
    if (!host->torch || !text_equal(host->os, "linux"))
        return FLAG_UNKNOWN;
    if (numbers_compare(host->torch, "2.7") >= 0 || strstr(host->torch, ".cxx11"))
        return FLAG_TRUE;
    if (!label.is_known || !text_equal(host->arch, "x86_64") || strstr(host->torch, "+xpu"))
        return FLAG_UNKNOWN;
    bool has_changed = text_equal(label.cuda, "12.6") || host_uses_rocm(host);
    return numbers_compare(host->torch, "2.6") >= 0 && has_changed ? FLAG_TRUE : FLAG_FALSE;
}

static void missing_facts_fill(Arena *arena, Host *host)
{
    TorchLabel label = label_of(arena, host->torch);
    if (!host->torch_cuda)
        host->torch_cuda = label.cuda;
    if (host->torch_cxx11_abi == FLAG_UNKNOWN && label.is_known)
        host->torch_cxx11_abi = cxx11_abi_of(arena, host);
}

bool implied_complete(Arena *arena, Host *host, Error *err)
{
    missing_facts_fill(arena, host);
    return implied_check_label(arena, host, err) && label_check(arena, host, err);
}

/* CUDA 13 came with torch 2.9, CUDA 12 with 2.0, and CUDA 11 went with 2.8. */
static bool kept_cuda_check(const Host *host, Error *err)
{
    int64_t major = numbers_part(host->torch_cuda, 0);
    if (!(major >= 13 && numbers_compare(host->torch, "2.9") < 0) &&
        !(major == 12 && numbers_compare(host->torch, "2.0") < 0) &&
        !(major <= 11 && numbers_compare(host->torch, "2.8") >= 0))
        return true;
    error_set(err, ERROR_OTHER,
              "torch %s has no release for CUDA %s, which `torch_cuda` still says", host->torch,
              host->torch_cuda);
    return fail_with_hint(err, "give all of `torch.__version__`, as in `2.5.1+cu124` or "
                               "`2.5.1+cpu`, or set `torch_cuda` too");
}

static void torch_flags_update(Arena *arena, TextList changed, Host *host)
{
    bool is_settled = !host->torch || label_of(arena, host->torch).is_known;
    if (is_settled && !text_list_has(changed, "torch_rocm"))
        host->torch_rocm = FLAG_UNKNOWN;
    if (is_settled && !text_list_has(changed, "torch_debug") && host->torch_debug != FLAG_UNKNOWN)
        host->torch_debug = host->torch ? FLAG_FALSE : FLAG_UNKNOWN;
    Flag abi = cxx11_abi_of(arena, host);
    if ((abi != FLAG_UNKNOWN || !host->torch) && !text_list_has(changed, "torch_cxx11_abi"))
        host->torch_cxx11_abi = abi;
}

static bool torch_cuda_update(Arena *arena, const Host *before, Host *host, const Events *events,
                              Error *err)
{
    TorchLabel label = label_of(arena, host->torch);
    if (!host->torch || label.is_known) {
        host->torch_cuda = label.cuda;
        return true;
    }
    if (before->torch && numbers_compare(before->torch, host->torch) == 0)
        return true;
    if (host->torch_cuda && !kept_cuda_check(host, err))
        return false;
    if (host->torch_cuda || host->gpus.count)
        event_emit(events, EVENT_NOTE,
                   "taking torch %s for a build %s%s; a label such as `+cu124` names another",
                   host->torch, host->torch_cuda ? "with CUDA " : "without CUDA",
                   host->torch_cuda ? host->torch_cuda : "");
    return true;
}

/* Whoever sets `torch_cuda` alone means another build of that torch than its label names. */
static bool label_update(Arena *arena, TextList changed, Host *host, Error *err)
{
    if (text_list_has(changed, "torch"))
        return label_check(arena, host, err);
    if (label_contradicts(label_of(arena, host->torch), host->torch_cuda))
        host->torch = text_slice(arena, host->torch, strcspn(host->torch, "+"));
    return true;
}

bool implied_update(Arena *arena, const Host *before, TextList changed, Host *host,
                    const Events *events, Error *err)
{
    /* A program has one C library. */
    if (text_list_has(changed, "musl") && host->musl && !text_list_has(changed, "glibc"))
        host->glibc = NULL;
    if (text_list_has(changed, "glibc") && host->glibc && !text_list_has(changed, "musl"))
        host->musl = NULL;
    bool has_other_torch = !text_equal(host->torch, before->torch);
    if (has_other_torch && !implied_check_label(arena, host, err))
        return false;
    if (has_other_torch)
        torch_flags_update(arena, changed, host);
    if (text_list_has(changed, "torch_cuda"))
        return label_update(arena, changed, host, err);
    return !has_other_torch || torch_cuda_update(arena, before, host, events, err);
}

void implied_correct(Arena *arena, Host *host)
{
    TorchLabel label = label_of(arena, host->torch);
    /* The other facts about torch then came from the one that `--set` replaced. */
    if (label_contradicts(label, host->torch_cuda)) {
        torch_flags_update(arena, (TextList){0}, host);
        host->torch_cuda = label.cuda;
        if (host->gpus.count && !host->cuda_driver)
            host->cuda_driver = label.cuda;
    }
    missing_facts_fill(arena, host);
}
