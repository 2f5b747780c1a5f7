/* A page of links to Python's releases, as PEP 503 has it, and the names of their files. */
#pragma once

#include "model/version.h"

typedef struct {
    const char *location; /* without its fragment; it may be relative to the page */
    const char *name;     /* of the file */
    const char *sha256;   /* as the page claims it, or NULL */
    bool is_yanked;
} IndexLink;

typedef LIST(IndexLink) IndexLinks;

IndexLinks simple_index_links(Arena *arena, const char *page);
/* The link to a URL, which may end in `#sha256=DIGEST`. */
IndexLink simple_index_link(Arena *arena, const char *url);
/* False unless the file is a wheel or an sdist of the project with this normalised name. */
bool simple_index_version(Arena *arena, const char *file, const char *project, Version *version);
