/* `catalogue.json`: a line about each package of a registry, for searching. */
#pragma once

#include "format/index.h"

#define CATALOGUE_TARGET "catalogue.json"

typedef struct {
    const char *name, *version, *summary;
    TextList speeds_up; /* Python packages that would otherwise compile at import */
    /* Empty in a catalogue that an earlier qpkg wrote: */
    TextList modules, keywords;
    TextList libraries; /* the distributions that `requires.library` names in any of its builds */
} CatalogueEntry;

typedef LIST(CatalogueEntry) Catalogue;

/* Sets the version, modules, keywords and libraries from the package's index, which has builds.
 * The entry points into neither the index nor `scratch`. */
bool catalogue_entry_refresh(Arena *arena, Arena *scratch, CatalogueEntry *entry,
                             const Index *index, Error *err);
/* Sets the version, modules and libraries, for a package of that one build. */
void catalogue_entry_describe(Arena *arena, CatalogueEntry *entry, const Build *build);
bool catalogue_parse(Arena *arena, Bytes bytes, Catalogue *catalogue, Error *err);
/* Sorts it by name. */
Bytes catalogue_print(Arena *arena, Catalogue *catalogue);
