/* Where a mirror is written: a folder, a `.tar` or a bucket.
 *
 * Each file is first made whole and verified as a draft in the local folder `drafts`, and is then
 * put in place. A run that is killed leaves its drafts for the next. */
#pragma once

#include "net/fetch.h"
#include "registry/layout.h"

/* A file that the destination has. */
typedef struct {
    const char *path;
    uint64_t size;
    const char *etag; /* in a bucket, without its quotes; or NULL */
    bool is_verified; /* by an earlier run, and unchanged since */
} RemoteFile;

/* What a run has done to a destination, or is about to. */
typedef struct {
    TextList written, removed; /* sorted */
    LIST(RemoteFile) verified; /* those with an ETag that it has written or read back */
} DestinationChanges;

typedef struct Destination Destination;

/* Each has a file of its own: destination_folder.c, destination_tar.c and destination_bucket.c. */
typedef struct {
    /* Fills in `files`, in any order. */
    bool (*list)(Destination *destination, Error *err);
    /* No run that has opened it earlier can replace the timestamp after this, and this one must.
     * NULL where the lock sees to that. */
    bool (*claim)(Destination *destination, Error *err);
    /* Puts the file's draft in place, and fills in any ETag. From any thread, with that thread's
     * fetcher for the destination. NULL where `finish` takes the drafts. */
    bool (*put)(const Destination *destination, Fetcher *fetcher, RemoteFile *file, Error *err);
    /* What was put so far survives a power cut. NULL where that is so already. */
    bool (*flush)(const Destination *destination, TextList written, Error *err);
    /* Removes files from the last to the first, so that a target goes before what names it. */
    bool (*finish)(Destination *destination, const DestinationChanges *changes, Error *err);
} DestinationKind;

extern const DestinationKind folder_destination, tar_destination, bucket_destination;

struct Destination {
    Arena *arena;
    const Events *events;
    const char *location, *drafts;
    const DestinationKind *kind;
    LIST(RemoteFile) files; /* as it was when it was opened; sorted */
    Fetcher fetcher;        /* for the thread that opened it */
    OsLock lock;
    bool is_locked;
};

RemoteFile *destination_find(const Destination *destination, const char *path);
/* Unverified. Empty when it holds no such file, or one too large to be a registry's. */
bool destination_read(Arena *arena, Destination *destination, const char *path, Bytes *bytes,
                      Error *err);
const char *destination_draft(Arena *arena, const Destination *destination, const char *path);
/* The file itself, where the location is a link to it. */
const char *destination_tar_path(const Destination *destination);
