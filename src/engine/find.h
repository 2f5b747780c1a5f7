/* Looks packages up in the registries. The first registry that has a name owns it. */
#pragma once

#include "engine/context.h"
#include "registry/registry_index.h"

/* `installed` is the build that holds the name now, or NULL. Its own registry is then asked, unless
 * it came as a file. `index->name` is NULL when none has it. */
bool find_index(Context *context, const char *name, const Build *installed, Index *index,
                Error *err);
/* Fails with ERROR_NO_BUILD, and a hint at what may have been meant. */
bool find_fail_absent(Context *context, const char *name, Error *err);

typedef struct {
    CatalogueEntry entry;
    const char *registry; /* NULL for a recipe that qpkg carries, and that no registry has */
    size_t place;         /* of that registry among those asked; a recipe comes after them all */
} PackageMatch;

typedef LIST(PackageMatch) PackageMatches;

/* The packages in whose name, summary, keywords, modules, libraries or sped-up packages each word
 * occurs, sorted by name. */
bool find_matches(Context *context, TextList words, PackageMatches *matches, Error *err);
/* For a name that no package has: a sentence on the package that has its kernels, or a module of
 * that name. NULL when there is none. */
const char *find_provider_hint(Arena *arena, PackageMatches packages, const char *name);
