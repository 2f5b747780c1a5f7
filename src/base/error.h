/* The one way to fail: return false and fill an Error. Only cli/ prints it. */
#pragma once

#include "base/text.h"

typedef enum {
    ERROR_OTHER,
    ERROR_NO_FILE, /* a local file does not exist */
    ERROR_DAMAGED, /* a file that qpkg keeps for itself, and `doctor --repair` mends */
    ERROR_NO_ROOM, /* a disk or a quota is full */
    ERROR_USAGE,
    ERROR_NO_BUILD,
    ERROR_UNTRUSTED,
    ERROR_UNREACHABLE,
    ERROR_NOT_SERVED, /* a registry answered that it lacks the file */
} ErrorKind;

enum { ERROR_DEPTH = 6 };

typedef struct {
    ErrorKind kind;
    int depth;
    char causes[ERROR_DEPTH][768]; /* the root cause first, the headline last */
    char details[8192];            /* lines of evidence */
    char hint[1024];
} Error;

/* Starts a new error, forgetting any earlier one. */
void error_set(Error *err, ErrorKind kind, const char *format, ...) PRINTF_LIKE(3);
/* Adds what was being attempted. */
void error_wrap(Error *err, const char *format, ...) PRINTF_LIKE(2);
/* Adds a line of evidence. */
void error_detail(Error *err, const char *format, ...) PRINTF_LIKE(2);
/* Names the way out, unless a lower room, which knew more, already has. */
void error_hint(Error *err, const char *format, ...) PRINTF_LIKE(2);
/* Hints at the one of `known` that `typed` is most likely a misspelling of, if any. */
void error_suggest(Error *err, const char *typed, TextList known);

/* Each is false, so that `return fail(...)` ends a function. */
#define fail(err, ...) (error_set((err), ERROR_OTHER, __VA_ARGS__), false)
#define fail_as(err, kind, ...) (error_set((err), (kind), __VA_ARGS__), false)
#define fail_while(err, ...) (error_wrap((err), __VA_ARGS__), false)
#define fail_with_hint(err, ...) (error_hint((err), __VA_ARGS__), false)
