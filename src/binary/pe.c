/* Reads PE: Windows' programs and DLLs. */
#include "binary/readers.h"

#include <inttypes.h>

enum { DIRECTORY_EXPORTS = 0, DIRECTORY_IMPORTS = 1, DIRECTORY_DELAYED_IMPORTS = 13 };
enum { MAGIC_64_BITS = 0x20B, MOST_SECTIONS = 96, SECTION_HEADER_SIZE = 40 };

typedef struct {
    Scanner *scanner;
    Binary *binary;
    BinaryDepth depth;
    unsigned word; /* 4 or 8 bytes */
    uint64_t directories, directory_count;
    Segments sections;
} Pe;

/* Where the fields of one library's entry lie, in the two tables of imports. */
typedef struct {
    unsigned directory, entry_size, name, lookup_table, address_table;
} ImportLayout;

static const char *arch_name(Arena *arena, uint64_t machine)
{
    return machine == 0x14C    ? "x86"
           : machine == 0x8664 ? "x86_64"
           : machine == 0xAA64 ? "aarch64"
           : machine == 0x1C4  ? "arm"
                               : text_format(arena, "pe-machine-%" PRIx64, machine);
}

static void sections_read(Pe *pe, uint64_t table, uint64_t count)
{
    Scanner *scanner = pe->scanner;
    scanner->damaged |= count > MOST_SECTIONS;
    for (; pe->sections.count < count && !scanner->damaged; table += SECTION_HEADER_SIZE) {
        Segment section = {.address = scanner_number(scanner, table + 12, 4),
                           .size = scanner_number(scanner, table + 16, 4),
                           .offset = scanner_number(scanner, table + 20, 4)};
        scanner->damaged |= !scanner_holds(scanner, section.offset, section.size);
        LIST_PUSH(scanner->arena, &pe->sections, section);
    }
}

/* Follows the address stored at `field`. 0 when none is stored. */
static uint64_t follow(const Pe *pe, uint64_t field)
{
    uint64_t address = scanner_number(pe->scanner, field, 4);
    return address ? scanner_locate(pe->scanner, pe->sections, address) : 0;
}

static uint64_t directory_offset(const Pe *pe, uint64_t index)
{
    return index < pe->directory_count ? follow(pe, pe->directories + index * 8) : 0;
}

/* What is imported by number has no name to look up, and is left out. */
static void import_names_read(const Pe *pe, uint64_t at, BinaryImport import)
{
    for (uint64_t entry; (entry = scanner_number(pe->scanner, at, pe->word)); at += pe->word) {
        if (entry >> (pe->word * 8 - 1))
            continue;
        import.name =
            scanner_text(pe->scanner, scanner_locate(pe->scanner, pe->sections, entry) + 2);
        LIST_PUSH(pe->scanner->arena, &pe->binary->imports, import);
    }
}

static void imports_read(const Pe *pe, ImportLayout layout)
{
    uint64_t at = directory_offset(pe, layout.directory);
    for (uint64_t name; at && (name = follow(pe, at + layout.name)); at += layout.entry_size) {
        BinaryImport import = {.library = scanner_text(pe->scanner, name),
                               .weak = layout.directory == DIRECTORY_DELAYED_IMPORTS};
        if (!import.weak)
            LIST_PUSH(pe->scanner->arena, &pe->binary->needed, import.library);
        uint64_t names = follow(pe, at + layout.lookup_table);
        if (pe->depth == BINARY_WITH_SYMBOLS)
            import_names_read(pe, names ? names : follow(pe, at + layout.address_table), import);
    }
}

static void exports_read(const Pe *pe)
{
    Scanner *scanner = pe->scanner;
    uint64_t table = directory_offset(pe, DIRECTORY_EXPORTS);
    if (!table || pe->depth != BINARY_WITH_SYMBOLS)
        return;
    uint64_t count = scanner_number(scanner, table + 24, 4);
    uint64_t names = count ? follow(pe, table + 32) : 0;
    for (uint64_t i = 0; i < count && !scanner->damaged; i++)
        LIST_PUSH(scanner->arena, &pe->binary->exports,
                  scanner_text(scanner, follow(pe, names + i * 4)));
}

void pe_read(Scanner *scanner, BinaryDepth depth, Binary *binary)
{
    uint64_t header = scanner_number(scanner, 60, 4) + 4, optional = header + 20;
    Pe pe = {.scanner = scanner, .binary = binary, .depth = depth};
    pe.word = scanner_number(scanner, optional, 2) == MAGIC_64_BITS ? 8 : 4;
    pe.directories = optional + (pe.word == 8 ? 112 : 96);
    pe.directory_count = scanner_number(scanner, pe.directories - 4, 4);
    binary->os = "windows";
    binary->arch = arch_name(scanner->arena, scanner_number(scanner, header, 2));
    uint64_t linker = scanner_number(scanner, optional + 2, 2);
    binary->linker =
        text_format(scanner->arena, "%" PRIu64 ".%" PRIu64, linker & 0xFF, linker >> 8);
    sections_read(&pe, optional + scanner_number(scanner, header + 16, 2),
                  scanner_number(scanner, header + 2, 2));
    imports_read(&pe, (ImportLayout){DIRECTORY_IMPORTS, 20, 12, 0, 16});
    imports_read(&pe, (ImportLayout){DIRECTORY_DELAYED_IMPORTS, 32, 4, 16, 16});
    exports_read(&pe);
}
