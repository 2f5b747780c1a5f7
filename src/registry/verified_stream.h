/* An archive's bytes. Each chunk is checked against its digest before anything else sees it. */
#pragma once

#include "model/package.h"
#include "net/fetch.h"

/* Where an archive is, and what it must be. */
typedef struct {
    Fetcher *fetcher;
    const char *path;
    ArchiveHashes hashes;
    const char *title; /* shown beside its progress */
    const Events *events;
} ArchiveAddress;

typedef struct {
    ArchiveAddress address;
    Arena scratch;
    char *buffer;
    Bytes chunk; /* the last one read; lies in `buffer` */
    size_t chunks_read;
    bool is_started; /* the fetcher stands at the next chunk */
} VerifiedStream;

/* The stream must stay where it is until it is closed. A chunk that one location fails to give is
 * asked of the next. */
void verified_stream_open(const ArchiveAddress *address, size_t chunks_skipped,
                          VerifiedStream *stream);
/* The chunk lasts until the next call. An empty one is the end. */
bool verified_stream_next(VerifiedStream *stream, Bytes *piece, Error *err);
/* Takes the next chunk from where `kept` stands, in place of fetching it. False when the file does
 * not have that very chunk there. Only before the first verified_stream_next. */
bool verified_stream_next_kept(VerifiedStream *stream, OsFile *kept, Bytes *piece);
void verified_stream_close(VerifiedStream *stream);
