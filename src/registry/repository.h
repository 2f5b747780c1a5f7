/* A registry as its publisher sees it: a folder whose signed metadata is changed in one step. */
#pragma once

#include "format/index.h"
#include "registry/trust.h"

enum { DEFAULT_LIFETIME_DAYS = 365, ROOT_LIFETIME_DAYS = 3650 };

/* Holds the folder's lock for as long as it is open. */
typedef struct {
    Arena *arena;
    const char *folder;
    SecretKeys keys; /* for the timestamp, the snapshot and the targets */
    OsLock lock;
    Fetcher fetcher;
    Trust trust;
    Metadata targets; /* as they will be signed */
    Catalogue catalogue;
} Repository;

typedef struct {
    const char *fingerprint;
    int64_t expires;
} Publication;

typedef struct {
    SecretKeys keys, root_keys;
    Builders builders;
    int64_t lifetime_days;
} Charter;

bool repository_create(Arena *arena, const char *folder, const Charter *charter,
                       const Events *events, Publication *publication, Error *err);

/* Verifies all that it will build on, so that `keys` never bless a planted file. */
bool repository_open(Arena *arena, const char *folder, SecretKeys keys, const Events *events,
                     Repository *repository, Error *err);
void repository_close(Repository *repository);

/* Empty when there is no such target. */
bool repository_read_target(Repository *repository, const char *name, Bytes *contents, Error *err);
/* Clients see it after the next commit. */
bool repository_write_target(Repository *repository, const char *name, Bytes contents, Error *err);

/* Signs new metadata, and writes the timestamp last. */
bool repository_commit(Repository *repository, Publication *publication, Error *err);
