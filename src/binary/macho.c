/* Reads Mach-O: macOS's programs and libraries, thin or universal. */
#include "binary/readers.h"

#include <inttypes.h>

#define COMMAND_REQUIRED 0x80000000U

enum {
    COMMAND_SYMBOLS = 0x2,
    COMMAND_LIBRARY = 0xC,
    COMMAND_WEAK_LIBRARY = 0x18,
    COMMAND_RUN_PATH = 0x1C,
    COMMAND_REEXPORTED_LIBRARY = 0x1F,
    COMMAND_UPWARD_LIBRARY = 0x23,
    COMMAND_OLDEST_MACOS = 0x24,
    COMMAND_BUILD_VERSION = 0x32,
};
enum { FLAG_TWO_LEVEL_NAMES = 0x80, FLAG_EXECUTABLE_STACK = 0x20000 };
enum { SYMBOL_EXTERNAL = 0x1, SYMBOL_PLACE = 0xE, SYMBOL_HIDDEN = 0xF0, SYMBOL_WEAK = 0x40 };
enum { PLATFORM_MACOS = 1, FIRST_SPECIAL_ORDINAL = 0xFE };

typedef struct {
    Scanner *scanner;
    Binary *binary;
    uint64_t start; /* of the slice */
    bool wide, two_level_names;
    uint64_t symbols_command;
    TextList libraries; /* weak ones too: an import names its library by its place here */
} Macho;

static const char *arch_name(Arena *arena, uint64_t type)
{
    return type == 7            ? "x86"
           : type == 0x01000007 ? "x86_64"
           : type == 0x0100000C ? "aarch64"
                                : text_format(arena, "mach-o-machine-%" PRIx64, type);
}

static uint64_t slice_choose(Scanner *scanner, const char *arch, Binary *binary)
{
    scanner->big_endian = true;
    uint64_t magic = scanner_number(scanner, 0, 4), start = 0;
    bool wide = magic == 0xCAFEBABF;
    uint64_t count = magic == 0xCAFEBABE || wide ? scanner_number(scanner, 4, 4) : 0;
    const char *chosen = NULL;
    for (uint64_t i = 0; i < count && !scanner->damaged; i++) {
        uint64_t at = 8 + i * (wide ? 32 : 20);
        const char *other = arch_name(scanner->arena, scanner_number(scanner, at, 4));
        if (!chosen || text_equal(other, arch)) {
            const char *replaced = chosen;
            chosen = other;
            other = replaced;
            start = scanner_number(scanner, at + 8, wide ? 8 : 4);
        }
        if (other)
            LIST_PUSH(scanner->arena, &binary->other_arches, other);
    }
    scanner->big_endian = false;
    return start;
}

static const char *version_at(Scanner *scanner, uint64_t at)
{
    uint64_t version = scanner_number(scanner, at, 4);
    const char *patch =
        version & 0xFF ? text_format(scanner->arena, ".%" PRIu64, version & 0xFF) : "";
    return text_format(scanner->arena, "%" PRIu64 ".%" PRIu64 "%s", version >> 16,
                       version >> 8 & 0xFF, patch);
}

static const char *command_text(Scanner *scanner, uint64_t command)
{
    return scanner_text(scanner, command + scanner_number(scanner, command + 8, 4));
}

static void command_read(Macho *macho, uint64_t at)
{
    Scanner *scanner = macho->scanner;
    Binary *binary = macho->binary;
    uint64_t kind = scanner_number(scanner, at, 4) & ~COMMAND_REQUIRED;
    if (kind == COMMAND_LIBRARY || kind == COMMAND_WEAK_LIBRARY ||
        kind == COMMAND_REEXPORTED_LIBRARY || kind == COMMAND_UPWARD_LIBRARY) {
        const char *library = command_text(scanner, at);
        LIST_PUSH(scanner->arena, &macho->libraries, library);
        if (kind != COMMAND_WEAK_LIBRARY)
            LIST_PUSH(scanner->arena, &binary->needed, library);
    } else if (kind == COMMAND_RUN_PATH) {
        LIST_PUSH(scanner->arena, &binary->run_paths, command_text(scanner, at));
    } else if (kind == COMMAND_SYMBOLS) {
        macho->symbols_command = at;
    } else if (kind == COMMAND_OLDEST_MACOS) {
        binary->macos = version_at(scanner, at + 8);
    } else if (kind == COMMAND_BUILD_VERSION &&
               scanner_number(scanner, at + 8, 4) == PLATFORM_MACOS) {
        binary->macos = version_at(scanner, at + 12);
    }
}

static void symbol_read(const Macho *macho, uint64_t at, uint64_t strings)
{
    Scanner *scanner = macho->scanner;
    uint64_t type = scanner_number(scanner, at + 4, 1),
             description = scanner_number(scanner, at + 6, 2);
    if (!(type & SYMBOL_EXTERNAL) || type & SYMBOL_HIDDEN)
        return;
    const char *name = scanner_text(scanner, strings + scanner_number(scanner, at, 4));
    name += name[0] == '_';
    if (type & SYMBOL_PLACE) {
        LIST_PUSH(scanner->arena, &macho->binary->exports, name);
        return;
    }
    BinaryImport import = {.name = name, .weak = description & SYMBOL_WEAK};
    uint64_t ordinal = macho->two_level_names ? description >> 8 : 0;
    if (ordinal > 0 && ordinal < FIRST_SPECIAL_ORDINAL && ordinal <= macho->libraries.count)
        import.library = macho->libraries.items[ordinal - 1];
    LIST_PUSH(scanner->arena, &macho->binary->imports, import);
}

static void symbols_read(const Macho *macho)
{
    Scanner *scanner = macho->scanner;
    uint64_t table = macho->start + scanner_number(scanner, macho->symbols_command + 8, 4);
    uint64_t count = scanner_number(scanner, macho->symbols_command + 12, 4);
    uint64_t strings = macho->start + scanner_number(scanner, macho->symbols_command + 16, 4);
    for (uint64_t i = 0; i < count && !scanner->damaged; i++)
        symbol_read(macho, table + i * (macho->wide ? 16 : 12), strings);
}

void macho_read(Scanner *scanner, const char *arch, BinaryDepth depth, Binary *binary)
{
    Macho macho = {
        .scanner = scanner, .binary = binary, .start = slice_choose(scanner, arch, binary)};
    uint64_t magic = scanner_number(scanner, macho.start, 4);
    uint64_t flags = scanner_number(scanner, macho.start + 24, 4);
    macho.wide = magic == 0xFEEDFACF;
    macho.two_level_names = flags & FLAG_TWO_LEVEL_NAMES;
    scanner->damaged |= !macho.wide && magic != 0xFEEDFACE;
    binary->os = "macos";
    binary->arch = arch_name(scanner->arena, scanner_number(scanner, macho.start + 4, 4));
    binary->executable_stack = flags & FLAG_EXECUTABLE_STACK;

    uint64_t at = macho.start + (macho.wide ? 32 : 28);
    for (uint64_t left = scanner_number(scanner, macho.start + 16, 4); left && !scanner->damaged;
         left--) {
        command_read(&macho, at);
        uint64_t size = scanner_number(scanner, at + 4, 4);
        scanner->damaged |= size < 8;
        at += size;
    }
    if (depth == BINARY_WITH_SYMBOLS && macho.symbols_command)
        symbols_read(&macho);
}
