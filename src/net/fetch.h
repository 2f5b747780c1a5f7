/* Reads a registry's files: from a folder, a `.tar`, a web server or a bucket. Nothing here is
 * verified. */
#pragma once

#include "format/registry_config.h"
#include "net/s3.h"
#include "net/tar_source.h"
#include "os/stream.h"

/* What a fetcher knows of its registry's locations; net/failover.c updates it. */
typedef struct {
    size_t at;         /* the position of the one in use */
    uint32_t are_down; /* a bit for each position */
    Error *worst;      /* of the failures since the last rewind */
    TextList failures;
    const Error *outage; /* why the first of them went down */
    const char *outage_line;
} Failover;

/* Serves one file at a time, to one thread. Start with `Fetcher fetcher = {.arena = arena,
 * .location = ...}`, or with fetcher_of. */
typedef struct {
    Arena *arena;
    const char *location;
    const RegistryConfig *config; /* with further locations, and credentials; may be NULL */
    const Events *events;
    bool is_offline;     /* opens no socket */
    bool keeps_encoding; /* see net/reply_body.h */

    Failover failover;
    Http *http; /* each opened by the first request that needs it */
    TarSource *tar;
    ProxyCache proxies;
    S3Move bucket_move;

    /* Of the file that is being read: */
    Arena scratch;
    enum { READING_NOTHING, READING_FILE, READING_TAR, READING_REPLY } reading;
    OsFile file;
    uint64_t left_in_tar;
    HttpTransfer transfer;
    S3Bucket bucket;
} Fetcher;

bool location_is_remote(const char *location);
/* A local one that ends in `.tar` and is no folder. */
bool location_is_tar(const char *location);

Fetcher fetcher_of(Arena *arena, const RegistryConfig *config, const Events *events,
                   bool is_offline);
void fetcher_close(Fetcher *fetcher);

/* From `offset` on, of a file that should have `size` bytes, or UNKNOWN_SIZE. A file that is not
 * there is ERROR_NOT_SERVED. */
bool fetch_start(Fetcher *fetcher, const char *path, uint64_t offset, uint64_t size, Error *err);
/* Gives fewer than `size` bytes only at the end. */
bool fetch_read(Fetcher *fetcher, void *buffer, size_t size, size_t *got, Error *err);
void fetch_stop(Fetcher *fetcher);
/* Fills in `transfer` with a GET of a remote file, for a caller that changes it and starts it. */
bool fetch_prepare(Fetcher *fetcher, const char *path, Error *err);

/* Stops once it has written more than `limit` bytes, and gives their number. */
bool fetch_stream(Fetcher *fetcher, const char *path, ByteSink sink, uint64_t limit, uint64_t *size,
                  Error *err);
/* A file of more than `limit` bytes is ERROR_UNTRUSTED, as soon as that shows. */
bool fetch_whole(Arena *arena, Fetcher *fetcher, const char *path, size_t limit, Bytes *bytes,
                 Error *err);

/* For the file last fetched, which has failed a check. If `start` is that of a web page, the error
 * becomes ERROR_UNREACHABLE and says what came back. Always false. */
bool fetch_note_web_page(const Fetcher *fetcher, Bytes start, Error *err);
