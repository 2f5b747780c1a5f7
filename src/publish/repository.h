/* A registry as its publisher sees it: a folder whose signed metadata is changed in one step.
 * A command opens it (repository_open.h), changes targets (publish.h, yank.h), and commits. */
#pragma once

#include "format/catalogue.h"
#include "registry/layout.h"
#include "tuf/trust.h"

enum { DEFAULT_LIFETIME_DAYS = 365, ROOT_LIFETIME_DAYS = 3650 };

/* What the publisher was given. */
typedef struct {
    SecretKeys keys;         /* the online ones: for the timestamp, the snapshot and the targets */
    SecretKeys root_keys;    /* empty unless a root is to be signed */
    const char *fingerprint; /* of the registry that is meant; may be NULL */
} Credentials;

typedef struct {
    Arena *arena;
    const char *folder;
    Credentials credentials;
    const Events *events;
    OsLock lock;
    OsPermissions permissions; /* to go back to */
    Fetcher fetcher;
    Trust trust;      /* as clients see it */
    Metadata targets; /* as they will be signed */
    Catalogue catalogue;
    const Metadata *next_root; /* during a rotation: its online keys sign too */
} Repository;

typedef struct {
    const char *fingerprint;
    int64_t expires; /* when the first of the four roles does */
    int64_t root_version, root_expires;
} Publication;

/* ---- Targets ---- */

/* Empty when there is no such target. */
bool repository_read_target(Arena *arena, Repository *repository, const char *name, Bytes *contents,
                            Error *err);
/* Clients see it after the next commit. */
bool repository_write_target(Repository *repository, const char *name, Bytes contents, Error *err);
/* Any other file, by its path in the registry. */
bool repository_write_file(const Repository *repository, const char *path, Bytes contents,
                           Error *err);

/* `index->name` is NULL when there is no such package. Its shards are read from the folder. */
bool repository_read_index(Arena *arena, Repository *repository, const char *name, Index *index,
                           Error *err);
/* The same, from the bytes of that package's index. */
bool repository_parse_index(Arena *arena, Repository *repository, const char *name, Bytes bytes,
                            Index *index, Error *err);
/* Lets the shards of any index be read from the folder, and loaded into `arena`. */
void repository_set_source(Arena *arena, Repository *repository, Index *index);
/* Suggests a name that it has. Always false. */
bool repository_fail_no_package(const Repository *repository, const char *name, Error *err);

/* ---- Signing ---- */

/* Whether the online keys given meet the thresholds that `root` sets. */
bool repository_check_keys(const Repository *repository, const Metadata *root, Error *err);
/* Signs new metadata, and writes the timestamp last. */
bool repository_commit(Repository *repository, Error *err);

/* Signs `root` as the one after the current, to last that long. Writes nothing. */
bool repository_sign_root(const Repository *repository, Metadata *root, int64_t days, Error *err);
/* Writes signed metadata, and makes it the current one of its role. */
bool repository_write_metadata(Repository *repository, const Metadata *metadata, Error *err);
/* How long a root lasts in this registry. */
int64_t repository_root_days(const Repository *repository);

Publication repository_publication(const Repository *repository);
