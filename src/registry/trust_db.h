/* What a user has verified of one registry, saved in SQLite. With it a rollback is refused, and
 * nothing is fetched or parsed twice. SQLite does not notice a changed value, so each is checked
 * when it is read. One that fails gets a warning, and counts as missing. */
#pragma once

#include "tuf/trust.h"
#include "wrap/sql.h"

/* Holds the lock for as long as it is open. */
typedef struct {
    Arena *arena;
    const char *path;
    const Events *events;
    OsLock lock;
    Database *database;
} TrustDb;

bool trust_db_open(Arena *arena, const char *path, const Events *events, TrustDb *db, Error *err);
void trust_db_close(TrustDb *db);

/* `trust` comes with the root that trust starts from, and gets what was saved. Damage is a
 * failure only where to forget would let a rollback pass. Targets that were stored with no
 * checksums, as by qpkg 0.1.0, are taken only with `accepts_unchecked`. */
bool trust_db_load_trust(TrustDb *db, bool accepts_unchecked, Trust *trust, Error *err);
/* Writes what differs between the two, in one step. */
bool trust_db_save_trust(TrustDb *db, const Trust *loaded, const Trust *updated, Error *err);

/* `target->sha256` is NULL when the registry has no such target. Unless `*is_intact`, that means
 * nothing, and the targets must be fetched again. */
bool trust_db_load_target(TrustDb *db, const char *name, TufFile *target, bool *is_intact,
                          Error *err);
/* The latest version of the target whose contents are kept, though the registry may have a newer.
 * `target->sha256` is NULL when there is none, and its length is -1. */
bool trust_db_load_last_read(TrustDb *db, const char *name, TufFile *target, Error *err);

/* The form in which a target is served, and the start of a form that holds one version's builds. */
#define SERVED_FORM "served"
#define SHARD_FORM "shard "

/* Contents are kept in named forms. They go once their target has changed and been read again,
 * but for shards. */
typedef struct {
    const char *name; /* the target's */
    const char *id;   /* its SHA-256, or for a shard its name */
    const char *form;
} ContentsKey;

ContentsKey contents_key(const TufFile *target, const char *form);
/* `contents->data` is NULL when they are not there. */
bool trust_db_load_contents(TrustDb *db, ContentsKey key, Bytes *contents, Error *err);
/* They last after `sql_end`. */
bool trust_db_save_contents(TrustDb *db, ContentsKey key, Bytes contents, Error *err);
