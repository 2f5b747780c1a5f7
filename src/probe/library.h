/* Finds the file that a program's dynamic loader would take for a library's name. */
#pragma once

#include "binary/binary.h"

typedef struct {
    const char *path; /* as it was found: the loader does not follow links to expand $ORIGIN */
    Binary binary;
} Library;

bool library_read(Arena *arena, const char *path, BinaryDepth depth, Library *library, Error *err);
/* The outline of an interpreter or VM, or of qpkg itself when that is NULL. */
bool library_read_program(Arena *arena, const char *python, Library *program, Error *err);
/* Its run paths, as folders. */
TextList library_run_paths(Arena *arena, const Library *library);

/* The outline of what `program` gets when one of its modules asks for `name`. `folders` come
 * before the program's own search. As in the loader, another machine's files are skipped. */
bool library_find(Arena *arena, const Library *program, TextList folders, const char *name,
                  Library *found);
