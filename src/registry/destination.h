/* Where a mirror is written: a folder, a `.tar` or a bucket.
 *
 * Each file is first made whole and verified as a draft in the local folder `drafts`, and is then
 * handed over. A run that is killed leaves its drafts for the next. */
#pragma once

#include "probe/home.h"
#include "registry/fetch.h"

#define TIMESTAMP_PATH "metadata/timestamp.json"

typedef struct {
    const char *path;
    uint64_t size;
} Holding;

typedef struct Destination Destination;

typedef struct {
    /* Fills in `holdings`, in any order. */
    bool (*list)(Destination *destination, Error *err);
    /* From any thread, with that thread's fetcher for the destination. */
    bool (*take)(const Destination *destination, Fetcher *fetcher, const char *path, Error *err);
    /* What was taken so far survives a power cut. NULL where that is so already. */
    bool (*settle)(const Destination *destination, TextList taken, Error *err);
    /* Both lists are sorted. */
    bool (*finish)(Destination *destination, TextList taken, TextList dropped, Error *err);
} DestinationKind;

extern const DestinationKind folder_destination, tar_destination, bucket_destination;

struct Destination {
    Arena *arena;
    const Events *events;
    const char *location, *drafts;
    const DestinationKind *kind;
    LIST(Holding) holdings; /* as it was when it was opened; sorted */
    OsLock lock;
    bool is_locked;
};

/* One that is opened only to look writes nothing, and keeps no other run waiting. */
bool destination_open(Arena *arena, const char *location, const Home *home, bool is_only_looking,
                      const Events *events, Destination *destination, Error *err);
void destination_close(Destination *destination);

const Holding *destination_find(const Destination *destination, const char *path);
const char *destination_draft(Arena *arena, const Destination *destination, const char *path);
/* The file itself, where the location is a link to it. */
const char *destination_tar_path(const Destination *destination);
