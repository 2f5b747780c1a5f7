/* Reads a registry's files, from a folder or over HTTP(S). Nothing here is verified. */
#pragma once

#include "os/os.h"
#include "wrap/http.h"

/* Serves one file at a time. Start with `Fetcher fetcher = {.arena = arena, .location = ...}`. */
typedef struct {
    Arena *arena;
    const char *location;
    Http *http; /* opened by the first request */
    OsFile file;
} Fetcher;

bool location_is_remote(const char *location);
void fetcher_close(Fetcher *fetcher);

/* A file that is not there is ERROR_NOT_SERVED, from either of the first two. */
bool fetch_start(Fetcher *fetcher, const char *path, Error *err);
/* Gives fewer than `size` bytes only at the end. */
bool fetch_read(Fetcher *fetcher, void *buffer, size_t size, size_t *got, Error *err);
void fetch_stop(Fetcher *fetcher);

/* A file of more than `limit` bytes is ERROR_UNTRUSTED, as soon as that shows. */
bool fetch_whole(Fetcher *fetcher, const char *path, size_t limit, Bytes *bytes, Error *err);
