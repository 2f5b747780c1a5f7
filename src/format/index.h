/* A registry's targets: an index of builds for each package, and a catalogue of the packages. */
#pragma once

#include "model/page.h"

#define INDEX_SIZE_LIMIT (64 * MIB)
#define CATALOGUE_TARGET "catalogue.json"

/* `packages/NAME.json` */
const char *index_target(Arena *arena, const char *name);
bool index_is_target(const char *target);

typedef struct {
    const char *name;
    const char *summary, *license; /* of the newest version; may be NULL */
    Builds builds;
    TextList keywords; /* of the newest version */
    Pages pages;       /* hold the builds that are not among `builds` */
} Index;

typedef LIST(Index) Indexes;

/* The version that stands for a package with builds: a yanked one only when all are, and else a
 * pre-release only when there is no release. */
const Version *index_newest(const Index *index);

/* Why its sizes and chunks do not add up, or NULL. */
const char *archive_hashes_problem(const ArchiveHashes *hashes);

/* Each build is marked as coming from `registry`, and must then say where its archive is. A
 * publisher or mirror has no name for it, and gives "". With NULL, as for a file that is only asked
 * about, a build need not say that. */
bool index_parse(Arena *arena, Bytes bytes, const char *registry, Index *index, Error *err);

/* Fails unless it is the index that belongs under that target's name. */
bool index_check_name(Arena *arena, const Index *index, const char *target, Error *err);
/* Both of those. */
bool index_parse_target(Arena *arena, Bytes bytes, const char *registry, const char *target,
                        Index *index, Error *err);

/* `old` with at least one more build, and all that it held kept as it is. Empty bytes start a new
 * index. The summary, licence and keywords of `newest`, if there is one, become the package's. */
bool index_extend(Arena *arena, Bytes old, const Manifest *added, size_t count,
                  const Manifest *newest, Bytes *extended, Error *err);

/* `old` with each marked build yanked for that reason, or unyanked by a NULL one. `marks` has a
 * flag for each build, in the index's order. */
bool index_yank(Arena *arena, Bytes old, const bool *marks, const char *reason, Bytes *changed,
                Error *err);

typedef struct {
    const char *name, *version, *summary;
    TextList speeds_up; /* Python packages that would otherwise compile at import */
    /* Empty in a catalogue that an earlier qpkg wrote: */
    TextList modules, keywords;
    TextList libraries; /* the distributions that `requires.library` names in any of its builds */
} CatalogueEntry;

typedef LIST(CatalogueEntry) Catalogue;

/* Sets the version, modules, keywords and libraries from the package's index, which has builds. */
void catalogue_entry_refresh(Arena *arena, CatalogueEntry *entry, const Index *index);
bool catalogue_parse(Arena *arena, Bytes bytes, Catalogue *catalogue, Error *err);
/* Sorts it by name. */
Bytes catalogue_print(Arena *arena, Catalogue *catalogue);
