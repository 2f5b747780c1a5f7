/* Converts UTF-16 with Windows' own call. */
#include "os/windows/win32.h"

bool os_utf8_from_utf16(Arena *arena, Bytes utf16, Bytes *utf8, Error *err)
{
    const unsigned char *bytes = (const unsigned char *)utf16.data;
    size_t count = utf16.size / 2, high = bytes[0] == 0xFF;
    wchar_t *wide = arena_alloc(arena, count, sizeof *wide);
    for (size_t i = 0; i < count; i++)
        wide[i] = (wchar_t)(bytes[2 * i + high] << 8 | bytes[2 * i + 1 - high]);
    char *text = arena_alloc(arena, count * 3 + 1, 1);
    int size = WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, wide, (int)count, text,
                                   (int)(count * 3), NULL, NULL);
    *utf8 = bytes_skip_bom((Bytes){text, (size_t)size});
    return (size > 0 && utf16.size % 2 == 0) ||
           fail(err, "the file starts as UTF-16, and is damaged or cut short");
}
