/* Where this user gets Python's packages from: pip's files and variables, and else uv's variables.
 */
#pragma once

#include "base/text.h"

/* A location is a URL or an absolute path. A URL may hold a password. */
typedef struct {
    TextList indexes; /* the main one first. Empty under `no-index` */
    TextList find_links;
    const char *ca_file; /* or NULL */
    bool names_python;   /* pip is told to install for another Python than its own */
} IndexSettings;

/* `prefix` is the user's environment, which may have a file of its own; or NULL. */
IndexSettings index_settings_find(Arena *arena, const char *prefix);
