#include "format/reader.h"

#include <string.h>

enum { ALLOWANCE_PER_BYTE = 16, COST_OF_A_COPIED_BYTE = 4 };

Reader reader_start(Arena *arena, Bytes bytes)
{
    return (Reader){
        .arena = arena,
        .bytes = bytes,
        .allowance = (uint64_t)bytes.size * ALLOWANCE_PER_BYTE + 64 * KIB,
    };
}

bool reader_holds(const Reader *reader, uint64_t offset, uint64_t size)
{
    return offset <= reader->bytes.size && size <= reader->bytes.size - offset;
}

static bool reader_admit(Reader *reader, uint64_t offset, uint64_t size, uint64_t cost)
{
    if (!reader_holds(reader, offset, size) || cost > reader->allowance)
        reader->damaged = true;
    else
        reader->allowance -= cost;
    return !reader->damaged;
}

uint64_t reader_number(Reader *reader, uint64_t offset, unsigned size)
{
    if (!reader_admit(reader, offset, size, size))
        return 0;
    const unsigned char *at = (const unsigned char *)reader->bytes.data + offset;
    uint64_t number = 0;
    for (unsigned i = 0; i < size; i++)
        number = number << 8 | at[reader->big_endian ? i : size - 1 - i];
    return number;
}

const char *reader_text(Reader *reader, uint64_t offset)
{
    if (!reader_admit(reader, offset, 1, 1))
        return "";
    const char *start = reader->bytes.data + offset;
    size_t left = reader->bytes.size - (size_t)offset;
    const char *end = memchr(start, '\0', left);
    size_t length = end ? (size_t)(end - start) : left;
    if (!reader_admit(reader, offset, length + 1, (uint64_t)length * COST_OF_A_COPIED_BYTE))
        return "";
    return text_slice(reader->arena, start, length);
}

size_t reader_find(const Reader *reader, size_t from, Bytes sought)
{
    Bytes bytes = reader->bytes;
    while (reader_holds(reader, from, sought.size)) {
        const char *at =
            memchr(bytes.data + from, sought.data[0], bytes.size - sought.size - from + 1);
        if (!at)
            break;
        from = (size_t)(at - bytes.data);
        if (memcmp(at, sought.data, sought.size) == 0)
            return from;
        from++;
    }
    return bytes.size;
}
