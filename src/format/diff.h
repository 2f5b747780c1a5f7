/* A unified diff, as `diff -u` and `git diff` write it. A line may end in LF or CRLF, in the diff
 * and in a file. */
#pragma once

#include "base/error.h"

typedef struct {
    char mark;  /* ` `, `-` or `+` */
    Bytes text; /* without its end */
    bool has_end;
} DiffLine;

typedef struct {
    size_t start; /* the number of the file's lines before it */
    size_t old_count;
    LIST(DiffLine) lines;
} DiffHunk;

typedef struct {
    const char *path; /* without its first part, as for `patch -p1`. It never leads outside */
    bool is_created, is_removed;
    LIST(DiffHunk) hunks;
} FileDiff;

typedef LIST(FileDiff) FileDiffs;

/* Skips other text between files. Refuses renames, modes and binary files. */
bool diff_parse(Arena *arena, Bytes text, FileDiffs *diffs, Error *err);
/* Each hunk must match exactly, and takes the nearest place where it does. New lines end as the
 * file's first line does. */
bool diff_apply(Arena *arena, const FileDiff *diff, Bytes before, Bytes *after, Error *err);
