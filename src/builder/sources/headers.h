/* Finds the headers that sources include, with no preprocessor: so the same ones in every cell.
 * The loader's headers.py counts by the same rules, which docs/loader.md states. */
#pragma once

#include "base/error.h"

typedef struct {
    TextList folders, quoted_folders;
    TextList forced; /* as by `-include` */
} HeaderSearch;

/* Adds the folders, and what the flags name. An absolute path is the builder's, and is left out. */
void headers_search_add(Arena *arena, HeaderSearch *search, TextList folders, TextList flags);

/* Adds to `paths` all that they include, under any `#if`. All are relative to `root`, and one that
 * lies outside it is an error. */
bool headers_add(Arena *arena, const char *root, const HeaderSearch *search, TextList *paths,
                 Error *err);
bool headers_fail_outside(const char *path, Error *err);
