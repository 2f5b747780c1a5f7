/* One file of a mirror: what it must be, whether it is there, and how it gets there. */
#pragma once

#include "mirror/worker_pool.h"
#include "model/package.h"
#include "tuf/trust.h"

typedef enum { CARGO_ARCHIVE, CARGO_SIGNATURE, CARGO_TARGET, CARGO_BYTES } CargoKind;

typedef struct {
    CargoKind kind;
    const char *path;
    const Build *build; /* of an archive or its signature */
    const TufFile *target;
    Bytes bytes; /* verified already; set for CARGO_BYTES, and by cargo_load */

    /* What cargo_survey finds: */
    bool is_held;       /* the destination has it */
    size_t chunks_kept; /* of an archive's draft, from an earlier run */

    /* What cargo_carry finds: */
    const char *etag; /* that a bucket gave it */
} Cargo;

/* 0 for a signature, whose size no one lists. */
uint64_t cargo_size(const Cargo *cargo);
/* What is still to be fetched of it. */
uint64_t cargo_size_left(const Cargo *cargo);

/* Reads a target into the hand's arena: from the destination if it has it, else from the origin. */
bool cargo_load(Hand *hand, Cargo *cargo, Error *err);
/* The destination's copy is read and verified, so that a damaged one is replaced. An object in a
 * bucket is read only if it has changed since it was last verified. */
bool cargo_survey(Hand *hand, Cargo *cargo, Error *err);

/* In this order. */
typedef struct {
    bool drafts, flushes, hands_over;
} CargoSteps;

bool cargo_carry(Hand *hand, Cargo *cargo, CargoSteps steps, Error *err);
