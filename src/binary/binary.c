#include "binary/binary.h"

#include "binary/readers.h"
#include "model/version.h"

#include <string.h>

BinaryFormat binary_format(Bytes bytes)
{
    Scanner scanner = scanner_start(NULL, bytes);
    scanner.big_endian = true;
    uint64_t magic = scanner_number(&scanner, 0, 4);
    if (magic == 0x7F454C46)
        return BINARY_ELF;
    if (magic == 0xCFFAEDFE || magic == 0xCEFAEDFE)
        return BINARY_MACHO;
    /* A Java class begins as a universal binary does, with its version in place of the count. */
    if (magic == 0xCAFEBABE || magic == 0xCAFEBABF)
        return scanner_number(&scanner, 4, 4) < 45 ? BINARY_MACHO : BINARY_NONE;
    scanner.big_endian = false;
    if (magic >> 16 == 0x4D5A &&
        scanner_number(&scanner, scanner_number(&scanner, 60, 4), 4) == 0x4550)
        return BINARY_PE;
    return BINARY_NONE;
}

bool binary_read(Arena *arena, Bytes bytes, const char *arch, BinaryDepth depth, Binary *binary,
                 Error *err)
{
    static const char *const names[] = {
        [BINARY_ELF] = "ELF", [BINARY_PE] = "PE", [BINARY_MACHO] = "Mach-O"};
    Scanner scanner = scanner_start(arena, bytes);
    BinaryFormat format = binary_format(bytes);
    *binary = (Binary){.format = format};
    if (format == BINARY_ELF)
        elf_read(&scanner, depth, binary);
    else if (format == BINARY_PE)
        pe_read(&scanner, depth, binary);
    else if (format == BINARY_MACHO)
        macho_read(&scanner, arch, depth, binary);
    else
        return fail(err, "it is not an ELF, PE or Mach-O file");
    return !scanner.damaged || fail(err, "it is a damaged or incomplete %s file", names[format]);
}

static Bytes names_of(Arena *arena, const Binary *binary)
{
    Buffer names = {.arena = arena};
    buffer_format(&names, "%s\n%s\n%s\n", text_join(arena, binary->needed, "\n"),
                  text_join(arena, binary->exports, "\n"),
                  text_join(arena, binary->versions_defined, "\n"));
    FOR_EACH (const BinaryImport, import, binary->imports)
        buffer_format(&names, "%s\n", import->name);
    FOR_EACH (const SymbolVersion, version, binary->versions_needed)
        buffer_format(&names, "%s %s\n", version->library, version->name);
    return buffer_bytes(&names);
}

bool binary_filter_run_paths(Arena *arena, Bytes bytes, RunPathFilter *is_kept, Bytes *copy)
{
    Binary before, after;
    Error ignored;
    if (binary_format(bytes) != BINARY_ELF ||
        !binary_read(arena, bytes, NULL, BINARY_WITH_SYMBOLS, &before, &ignored))
        return false;
    Scanner scanner = scanner_start(arena, bytes);
    char *changed = memcpy(arena_alloc(arena, bytes.size, 1), bytes.data, bytes.size);
    elf_filter_run_paths(&scanner, is_kept, changed);
    *copy = (Bytes){changed, bytes.size};
    /* A linker may store a name as the end of a longer text, such as a run path. */
    return !scanner.damaged &&
           binary_read(arena, *copy, NULL, BINARY_WITH_SYMBOLS, &after, &ignored) &&
           bytes_equal(names_of(arena, &before), names_of(arena, &after));
}

const char *binary_newest_version(const Binary *binary, const char *prefix)
{
    const char *newest = NULL;
    FOR_EACH (Text, version, binary->versions_defined) {
        if (!text_starts_with(*version, prefix))
            continue;
        const char *number = *version + strlen(prefix);
        if (text_is_made_of(number, DIGITS ".") && (!newest || numbers_compare(number, newest) > 0))
            newest = number;
    }
    return newest;
}
