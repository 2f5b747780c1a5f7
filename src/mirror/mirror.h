/* Copies a registry, verified and byte for byte: all of its metadata, indexes and shards, and the
 * archives that are chosen. No key is involved.
 *
 * This file opens both ends. Then plan.h lists the files, and copy.h copies them. */
#pragma once

#include "format/index.h"
#include "mirror/worker_pool.h"
#include "probe/home.h"
#include "tuf/trust.h"

typedef struct {
    const RegistryConfig *config;
    const Trust *seen; /* what was verified of the origin, which may not fall behind it */
    const char *destination;
    const Home *home;
    const Events *events;
    bool is_offline, is_dry_run;
    Bytes expected_timestamp; /* that the destination must still have; zeroed for any */
} MirrorSetup;

/* Must stay where it is. */
typedef struct {
    Arena *arena;
    MirrorSetup setup;
    Fetcher origin;
    Destination destination;
    WorkerPool pool;

    /* The destination's metadata, as far as it verifies: */
    Trust existing;
    const char *existing_fingerprint; /* of its first root, or NULL */

    /* The origin's: */
    Trust trust;             /* from the first root on, with the bytes of each role */
    const char *fingerprint; /* of the first root; NULL unless the metadata has verified */
    MirrorItems targets;
    Indexes indexes;    /* sorted by name. Their shards are read when they are needed */
    size_t build_count; /* in all of them, but for retired versions */
    bool is_origin_narrowed;
    TextList origin_archives; /* of a narrowed one; sorted digests */
} Mirror;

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
