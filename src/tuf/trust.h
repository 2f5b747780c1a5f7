/* The client workflow of The Update Framework: from one trusted root to the current targets. */
#pragma once

#include "net/fetch.h"
#include "tuf/metadata.h"

/* Verified metadata. A role of version 0 is not held. */
typedef struct {
    Metadata roles[ROLE_COUNT];
    /* Targets that were verified earlier are known by version, expiry and this alone. */
    const char *targets_sha256;
    bool saw_duplicate_version;   /* another timestamp of the version held, which was passed over */
    int64_t expired;              /* when an update has failed for expiry: since when */
    LIST(Metadata) earlier_roots; /* those that updates have replaced */
} Trust;

/* For metadata that is trusted as the program is, and for a publisher who is about to renew it. */
#define IGNORE_EXPIRY ((int64_t)0)

/* Trusts `root`, which must be signed by its own keys. */
bool trust_start(Arena *arena, Bytes root, Trust *trust, Error *err);
/* Fetches `1.root.json` and trusts it. The caller decides by its fingerprint whether to go on. */
bool trust_start_from_first_root(Fetcher *fetcher, Trust *trust, Error *err);
/* The SHA-256 of the root's canonical `signed` part. */
const char *trust_fingerprint(Arena *arena, const Trust *trust);

/* After a failure `trust` holds what was verified up to it, and should be kept all the same. */
bool trust_update(Trust *trust, Fetcher *fetcher, int64_t now, Error *err);
/* In place of an update, with no network: what is held must be whole, and not have expired. */
bool trust_check_held(Trust *trust, Fetcher *fetcher, int64_t now, Error *err);
/* When the first of its roles expires. */
int64_t trust_expiry(const Trust *trust);

/* Among the roots that it has held, or NULL. */
const Metadata *trust_find_root(Arena *arena, const Trust *trust, const char *fingerprint);
/* For one that was updated from the first root: it may be no step back from `seen`, nor aside. */
bool trust_check_succeeds(Arena *arena, const Trust *trust, const Trust *seen, Error *err);

/* Fetches a role's file of that version, and checks its signatures against the root. */
bool trust_fetch_role(const Trust *trust, Fetcher *fetcher, Role role, int64_t version,
                      Metadata *metadata, Error *err);
/* Fetches a target, and holds it against its signed length and hash. */
bool trust_fetch_target(Fetcher *fetcher, const TufFile *target, Bytes *contents, Error *err);
bool trust_fetch_target_into(Arena *arena, Fetcher *fetcher, const TufFile *target, Bytes *contents,
                             Error *err);
/* Where a target is stored, as `targets/packages/HASH.NAME.json`. */
const char *trust_target_path(Arena *arena, const TufFile *target);

/* How many different keys among `signers` have signed it. */
int64_t trust_count_signatures(const Metadata *metadata, const Signers *signers);
