#include "wrap/http_headers.h"

#include <stdio.h>
#include <string.h>

const char *http_header_value(Arena *arena, Bytes line, const char *name)
{
    size_t length = strlen(name);
    if (line.size <= length || line.data[length] != ':' ||
        !text_equal(text_lower(arena, text_slice(arena, line.data, length)), name))
        return NULL;
    return text_trim(arena, text_slice(arena, line.data + length + 1, line.size - length - 1));
}

/* A header that comes twice is one list. */
static void value_add(char *list, size_t size, const char *value)
{
    size_t length = strlen(list);
    if (value)
        snprintf(list + length, size - length, "%s%s", length ? ", " : "", value);
}

void http_headers_take(HttpHeaders *headers, Bytes line)
{
    Arena scratch = {0};
    if (bytes_start_with(line, bytes_of("HTTP/")))
        *headers = (HttpHeaders){0};
    value_add(headers->etag, sizeof headers->etag, http_header_value(&scratch, line, "etag"));
    value_add(headers->encoding, sizeof headers->encoding,
              http_header_value(&scratch, line, "content-encoding"));
    value_add(headers->bucket_region, sizeof headers->bucket_region,
              http_header_value(&scratch, line, "x-amz-bucket-region"));
    arena_release(&scratch);
}
