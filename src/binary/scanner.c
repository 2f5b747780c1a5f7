#include "binary/scanner.h"

#include <string.h>

enum { BUDGET_PER_BYTE = 16, COST_OF_A_COPIED_BYTE = 4 };

Scanner scanner_start(Arena *arena, Bytes bytes)
{
    return (Scanner){arena, bytes, .budget = (uint64_t)bytes.size * BUDGET_PER_BYTE + 64 * KIB};
}

bool scanner_holds(const Scanner *scanner, uint64_t offset, uint64_t size)
{
    return offset <= scanner->bytes.size && size <= scanner->bytes.size - offset;
}

static bool read_allow(Scanner *scanner, uint64_t offset, uint64_t size, uint64_t cost)
{
    if (!scanner_holds(scanner, offset, size) || cost > scanner->budget)
        scanner->damaged = true;
    else
        scanner->budget -= cost;
    return !scanner->damaged;
}

uint64_t scanner_number(Scanner *scanner, uint64_t offset, unsigned size)
{
    if (!read_allow(scanner, offset, size, size))
        return 0;
    const unsigned char *at = (const unsigned char *)scanner->bytes.data + offset;
    uint64_t number = 0;
    for (unsigned i = 0; i < size; i++)
        number = number << 8 | at[scanner->big_endian ? i : size - 1 - i];
    return number;
}

const char *scanner_text(Scanner *scanner, uint64_t offset)
{
    if (!read_allow(scanner, offset, 1, 1))
        return "";
    const char *start = scanner->bytes.data + offset;
    size_t left = scanner->bytes.size - (size_t)offset;
    const char *end = memchr(start, '\0', left);
    size_t length = end ? (size_t)(end - start) : left;
    if (!read_allow(scanner, offset, length + 1, (uint64_t)length * COST_OF_A_COPIED_BYTE))
        return "";
    return text_slice(scanner->arena, start, length);
}

uint64_t scanner_locate(Scanner *scanner, Segments loaded, uint64_t address)
{
    FOR_EACH (const Segment, segment, loaded)
        if (address >= segment->address && address - segment->address < segment->size)
            return segment->offset + (address - segment->address);
    scanner->damaged = true;
    return 0;
}
