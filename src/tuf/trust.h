/* The client workflow of The Update Framework: from one trusted root to the current targets. */
#pragma once

#include "net/fetch.h"
#include "tuf/metadata.h"

/* Verified metadata. A role that is not known yet has version 0. */
typedef struct {
    Metadata roles[ROLE_COUNT];
    /* Targets that were verified earlier are known by version, expiry and this alone. */
    const char *targets_sha256;
    bool saw_duplicate_version;   /* another timestamp of the known version, which was ignored */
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

/* After a failure `trust` holds what was verified up to it, and should be saved all the same. */
bool trust_update(Trust *trust, Fetcher *fetcher, int64_t now, Error *err);
/* In place of an update, with no network: what is known must be complete, and not have expired. */
bool trust_check_offline(Trust *trust, Fetcher *fetcher, int64_t now, Error *err);
/* When the first of its roles expires. */
int64_t trust_expiry(const Trust *trust);

/* Among its current and earlier roots, or NULL. */
const Metadata *trust_find_root(Arena *arena, const Trust *trust, const char *fingerprint);
/* For one that was updated from the first root: it must not be older than `seen`, nor a fork. */
bool trust_check_successor(Arena *arena, const Trust *trust, const Trust *seen, Error *err);

/* Fetches a role's file of that version, and checks its signatures against the root. */
bool trust_fetch_role(const Trust *trust, Fetcher *fetcher, Role role, int64_t version,
                      Metadata *metadata, Error *err);
/* Fetches a target, and checks its signed length and hash. */
bool trust_fetch_target(Arena *arena, Fetcher *fetcher, const TufFile *target, Bytes *contents,
                        Error *err);
