#include "model/host.h"

#include "model/version.h"

#include <inttypes.h>
#include <string.h>

bool python_abi_parse(const char *text, PythonAbi *abi)
{
    if (!text || !text_starts_with(text, "cp"))
        return false;
    size_t digits = strspn(text + 2, DIGITS);
    const char *flags = text + 2 + digits;
    if (digits < 2 || digits > 3 || flags[strspn(flags, "tdm")] != '\0')
        return false;
    *abi = (PythonAbi){
        .major = text[2] - '0',
        .minor = (int)numbers_part(text + 3, 0),
        .debug = strchr(flags, 'd') != NULL,
        .free_threaded = strchr(flags, 't') != NULL,
    };
    return true;
}

static const char *compiler_part(Arena *arena, const Host *host)
{
    const char *const runtimes[][2] = {{"glibc", host->glibc},
                                       {"musl", host->musl},
                                       {"macOS", host->macos},
                                       {"MSVC runtime", host->msvc_runtime}};
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        if (runtimes[i][1])
            return text_format(arena, "%s %s", runtimes[i][0], runtimes[i][1]);
    return "unknown C library";
}

static const char *cuda_part(Arena *arena, const Host *host)
{
    if (host->cuda_error)
        return "CUDA driver broken";
    if (host->gpus.count == 0)
        return "no GPU";
    TextList parts = {0};
    LIST_PUSH(arena, &parts,
              host->cuda_driver ? text_format(arena, "CUDA %s", host->cuda_driver) : "no driver");
    FOR_EACH (Text, gpu, host->gpus)
        text_list_add_once(arena, &parts,
                           text_format(arena, "sm_%" PRId64 "%" PRId64, numbers_part(*gpu, 0),
                                       numbers_part(*gpu, 1)));
    return text_join(arena, parts, ", ");
}

const char *host_triple(Arena *arena, const Host *host)
{
    Buffer triple = {.arena = arena};
    buffer_format(&triple, "%s / %s / %s %s", compiler_part(arena, host), cuda_part(arena, host),
                  host->arch ? host->arch : "unknown", host->os ? host->os : "system");
    if (host->python_abi)
        buffer_format(&triple, ", %s", host->python_abi);
    if (host->torch)
        buffer_format(&triple, ", torch %s", host->torch);
    if (host->nif)
        buffer_format(&triple, ", NIF %s", host->nif);
    return buffer_text(&triple);
}

bool host_uses_rocm(const Host *host)
{
    return host->torch_rocm == FLAG_TRUE || (host->torch && strstr(host->torch, "+rocm"));
}
