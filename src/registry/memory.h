/* What a user has verified of one registry, kept in SQLite: the ground for refusing a rollback,
 * and for not fetching or parsing anything twice. */
#pragma once

#include "registry/trust.h"
#include "wrap/sql.h"

/* Holds the lock for as long as it is open. */
typedef struct {
    Arena *arena;
    const char *path;
    OsLock lock;
    Database *database;
} Memory;

bool memory_open(Arena *arena, const char *path, const Events *events, Memory *memory, Error *err);
void memory_close(Memory *memory);
/* One that does not exist is sound. */
bool memory_check(Arena *arena, const char *path, const Events *events, Error *err);

/* Replaces `trust` with what is remembered, if anything is. */
bool memory_recall_trust(Memory *memory, Trust *trust, Error *err);
/* Writes what differs between the two, in one step. */
bool memory_keep_trust(Memory *memory, const Trust *recalled, const Trust *updated, Error *err);

/* `target->sha256` is NULL when the registry has no such target. */
bool memory_recall_target(Memory *memory, const char *name, TufFile *target, Error *err);

/* A target's contents are kept in named forms: as served, and as something quicker to read.
 * `contents->data` is NULL when that form is not there. */
bool memory_recall_contents(Memory *memory, const TufFile *target, const char *form,
                            Bytes *contents, Error *err);
bool memory_keep_contents(Memory *memory, const TufFile *target, const char *form, Bytes contents,
                          Error *err);
