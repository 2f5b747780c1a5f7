/* Copies a registry, verified and byte for byte: all of its metadata and indexes, and the archives
 * that are chosen. No key is involved. */
#pragma once

#include "format/index.h"
#include "mirror/item.h"

typedef LIST(Cargo) Load;

/* Must stay where it is. */
typedef struct {
    Arena *arena;
    Fetcher origin;
    Destination destination;
    Crew crew;

    Trust trust;             /* from the first root on, with the bytes of each role */
    const char *fingerprint; /* of the first root */
    Load targets;
    LIST(Index) indexes; /* sorted by name */
    bool is_origin_narrowed;
    TextList origin_archives; /* of a narrowed one; sorted digests */
} Mirror;

typedef struct {
    const RegistryConfig *config;
    const Trust *seen; /* what vouches for the origin, which may not fall behind it */
    const char *destination;
    const Home *home;
    const Events *events;
    bool is_offline, is_dry_run;
    Bytes expected_timestamp; /* that the destination must still have; zeroed for any */
} MirrorSetup;

/* Verifies the origin's metadata and reads its indexes. Close it even when this fails. */
bool mirror_open(Arena *arena, const MirrorSetup *setup, Mirror *mirror, Error *err);
void mirror_close(Mirror *mirror);

/* NULL when the origin has no such package. */
const Index *mirror_index(const Mirror *mirror, const char *name);
/* False when the origin says that it is narrowed, and lacks the build's archive. */
bool mirror_origin_has(const Mirror *mirror, const Build *build);

typedef struct {
    Builds builds;   /* out of the mirror's indexes; may repeat */
    bool is_whole;   /* with the recipes' sources */
    bool is_lenient; /* what a narrowed origin lacks is left out */
    bool prunes;
} MirrorSelection;

typedef struct {
    size_t archives, archives_listed; /* chosen, and in all indexes */
    uint64_t size;                    /* of all that is chosen */
    size_t files_copied, files_pruned;
    uint64_t size_copied;
} MirrorReport;

/* In mirror/copy.c. A dry run stops at the report. */
bool mirror_copy(Mirror *mirror, const MirrorSelection *selection, MirrorReport *report,
                 Error *err);
