/* One file of a mirror: what it must be, whether the destination has it, and how it is copied. */
#pragma once

#include "registry/listed_file.h"
#include "tuf/metadata.h"

typedef enum { ITEM_ARCHIVE, ITEM_SIGNATURE, ITEM_TARGET, ITEM_LISTED, ITEM_BYTES } MirrorItemKind;

typedef struct {
    MirrorItemKind kind;
    const char *path;
    const Build *build; /* of an archive or its signature */
    const TufFile *target;
    ListedFile listed;
    Bytes bytes; /* verified already; always for ITEM_BYTES, and set by item_load */

    bool is_present;    /* the destination has it, by item_load or item_check */
    size_t chunks_kept; /* of an archive's draft from an earlier run, by item_check */
    const char *etag;   /* that a bucket gave it, by item_put */
} MirrorItem;

typedef LIST(MirrorItem) MirrorItems;

/* 0 for a signature, whose size no one lists. */
uint64_t item_size(const MirrorItem *item);
/* What is still to be fetched of it. */
uint64_t item_size_left(const MirrorItem *item);

/* The rest are tasks for mirror/worker_pool.h. */
typedef struct Worker Worker;

/* Reads a target into memory: from the destination if it has it, else from the origin. */
bool item_load(Worker *worker, MirrorItem *item, Error *err);
/* The destination's copy is read and verified, so that a damaged one is replaced. An object in a
 * bucket is read only if it has changed since it was last verified. */
bool item_check(Worker *worker, MirrorItem *item, Error *err);
/* Writes its draft and puts that in place, unless it is present. */
bool item_copy(Worker *worker, MirrorItem *item, Error *err);
/* The two halves of that, for a caller that flushes all the drafts in between. */
bool item_draft(Worker *worker, MirrorItem *item, Error *err);
bool item_put(Worker *worker, MirrorItem *item, Error *err);
