/* An archive and the files beside it go to a folder that may hold anyone's files. So a file there
 * is replaced or removed only if it is of the kind that qpkg writes under that name. */
#pragma once

#include "base/error.h"

typedef enum { OUTPUT_ARCHIVE, OUTPUT_SOURCES, OUTPUT_SIGNATURE, OUTPUT_TEST_NOTE } OutputKind;

/* Fails when something of another kind is at `path`. */
bool output_check(Arena *arena, const char *path, OutputKind kind, Error *err);
/* Leaves something of another kind where it is. */
bool output_remove(Arena *arena, const char *path, OutputKind kind, Error *err);
