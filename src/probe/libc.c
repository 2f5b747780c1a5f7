/* The C and C++ libraries that the interpreter runs on, which need not be qpkg's. */
#include "probe/facts.h"

#include "base/path.h"
#include "binary/scanner.h"
#include "model/version.h"
#include "os/os.h"

#include <inttypes.h>
#include <string.h>

static const char *number_at(Arena *arena, const char *text)
{
    size_t length = strspn(text, DIGITS ".");
    while (length && text[length - 1] == '.')
        length--;
    return length ? text_slice(arena, text, length) : NULL;
}

/* The banner has the true version. The newest symbol version can be older: 2.37 added none. */
static const char *glibc_banner_version(Arena *arena, const char *path)
{
    Bytes bytes, label = bytes_of("release version ");
    Error ignored;
    if (!os_map_file(path, &bytes, &ignored))
        return NULL;
    Scanner scanner = scanner_start(arena, bytes);
    const char *rest = scanner_text(&scanner, bytes_find(scanner.bytes, 0, label) + label.size);
    os_unmap_file(bytes);
    return number_at(arena, rest);
}

/* A loader works only with the libc that it was built with, which lies beside it. */
static const char *glibc_version(Arena *arena, const Library *program, const char *loader)
{
    const char *version = glibc_banner_version(arena, loader); /* from 2.33, and the smaller file */
    TextList beside = TEXT_LIST(path_parent(arena, loader));
    Library libc;
    if (version || !library_find(arena, program, beside, "libc.so.6", &libc))
        return version;
    version = glibc_banner_version(arena, libc.path);
    return version ? version : binary_newest_version(&libc.binary, "GLIBC_");
}

/* musl has no symbol versions. Its loader prints the version when it is run with no program. */
static const char *musl_version(Arena *arena, const char *loader)
{
    OsCommand command = {TEXT_LIST(loader), .timeout_ms = 5000};
    OsOutcome outcome;
    Error ignored;
    if (!os_run(arena, &command, &outcome, &ignored))
        return NULL;
    const char *label = "Version ", *line = strstr(outcome.errors, label);
    return line ? number_at(arena, line + strlen(label)) : NULL;
}

/* The first two numbers of the version that Explorer shows. They follow a fixed signature. */
static const char *dll_version(Arena *arena, const char *path)
{
    Bytes bytes, signature = {"\xBD\x04\xEF\xFE\0\0\1\0", 8};
    Error ignored;
    if (!os_map_file(path, &bytes, &ignored))
        return NULL;
    Scanner scanner = scanner_start(arena, bytes);
    uint64_t both = scanner_number(&scanner, bytes_find(scanner.bytes, 0, signature) + 8, 4);
    os_unmap_file(bytes);
    return both ? text_format(arena, "%" PRIu64 ".%" PRIu64, both >> 16, both & 0xFFFF) : NULL;
}

/* Python brings its own copy of the C half, so the two halves may differ. The older one counts. */
static const char *msvc_version(Arena *arena, const Library *program)
{
    static const char *const halves[] = {"vcruntime140.dll", "msvcp140.dll"};
    const char *oldest = NULL;
    for (size_t i = 0; i < COUNT_OF(halves); i++) {
        Library half;
        const char *version = library_find(arena, program, (TextList){0}, halves[i], &half)
                                  ? dll_version(arena, half.path)
                                  : NULL;
        if (version && (!oldest || numbers_compare(version, oldest) < 0))
            oldest = version;
    }
    return oldest;
}

void libc_probe(Arena *arena, const Library *program, Host *host)
{
    if (program->binary.format == BINARY_PE)
        host->msvc_runtime = msvc_version(arena, program);
    const char *asked = program->binary.loader;
    const char *loader = asked ? os_real_path(arena, asked) : NULL;
    if (!loader)
        return;
    if (text_starts_with(path_name(asked), "ld-musl"))
        host->musl = musl_version(arena, asked);
    else
        host->glibc = glibc_version(arena, program, loader);
    Library libstdcxx;
    if (!library_find(arena, program, (TextList){0}, "libstdc++.so.6", &libstdcxx))
        return;
    /* musl installed beside glibc cannot load glibc's copy. */
    if (!host->musl || !text_list_has(libstdcxx.binary.needed, "libc.so.6"))
        host->glibcxx = binary_newest_version(&libstdcxx.binary, "GLIBCXX_");
}
