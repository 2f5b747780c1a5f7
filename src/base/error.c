#include "base/error.h"

#include <stdio.h>
#include <string.h>

#define FORMAT_INTO(target, size, format)                                                          \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        vsnprintf((target), (size), (format), arguments);                                          \
        va_end(arguments);                                                                         \
    } while (0)

void error_set(Error *err, ErrorKind kind, const char *format, ...)
{
    err->kind = kind;
    err->depth = 1;
    err->details[0] = err->hint[0] = '\0';
    FORMAT_INTO(err->causes[0], sizeof err->causes[0], format);
}

void error_wrap(Error *err, const char *format, ...)
{
    if (err->depth < ERROR_DEPTH)
        err->depth++;
    FORMAT_INTO(err->causes[err->depth - 1], sizeof err->causes[0], format);
}

void error_detail(Error *err, const char *format, ...)
{
    size_t used = strlen(err->details);
    if (used + 2 >= sizeof err->details)
        return;
    if (used)
        err->details[used++] = '\n';
    FORMAT_INTO(err->details + used, sizeof err->details - used, format);
}

void error_hint(Error *err, const char *format, ...)
{
    if (!err->hint[0])
        FORMAT_INTO(err->hint, sizeof err->hint, format);
}

void error_suggest(Error *err, const char *typed, TextList known)
{
    const char *nearest = text_nearest(typed, known);
    if (nearest)
        error_hint(err, "did you mean `%s`?", nearest);
}
