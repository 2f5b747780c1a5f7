/* ELF, PE and Mach-O: built once for each, with FUZZED_FORMAT set. */
#include "binary/binary.h"

#include "fuzz.h"

static bool lists_agree(Arena *arena, TextList a, TextList b)
{
    return text_equal(text_join(arena, a, "\n"), text_join(arena, b, "\n"));
}

void fuzz_input(Arena *arena, Bytes input)
{
    Binary outline, whole;
    Error err;
    if (binary_format(input) != FUZZED_FORMAT)
        return;
    bool has_outline = binary_read(arena, input, "aarch64", BINARY_OUTLINE, &outline, &err);
    if (!binary_read(arena, input, "aarch64", BINARY_WITH_SYMBOLS, &whole, &err))
        return;
    REQUIRE(has_outline && whole.os && text_equal(outline.arch, whole.arch));
    REQUIRE(lists_agree(arena, outline.needed, whole.needed));
    REQUIRE(lists_agree(arena, outline.run_paths, whole.run_paths));
    REQUIRE(text_equal(binary_newest_version(&outline, "V_"), binary_newest_version(&whole, "V_")));
    FOR_EACH (const BinaryImport, import, whole.imports)
        REQUIRE(import->name);
    FOR_EACH (Text, name, whole.exports)
        REQUIRE(*name);
}
