/* Converts UTF-16 with iconv. */
#include "os/os.h"

#include <iconv.h>

bool os_utf8_from_utf16(Arena *arena, Bytes utf16, Bytes *utf8, Error *err)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return fail(err, "this system's iconv cannot read UTF-16");
    /* Two bytes become at most three. */
    size_t left = utf16.size, room = utf16.size / 2 * 3;
    char *from = (char *)utf16.data, *start = arena_alloc(arena, room + 1, 1), *to = start;
    bool ok = iconv(converter, &from, &left, &to, &room) != (size_t)-1;
    iconv_close(converter);
    *utf8 = (Bytes){start, (size_t)(to - start)};
    return ok || fail(err, "the file starts as UTF-16, and is damaged or cut short");
}
