/* An archive's bytes, each chunk held against its digest before anything else sees it. */
#pragma once

#include "format/archive.h"
#include "format/minisign.h"
#include "net/fetch.h"

/* Reads a local file once, for all that vouches for it. */
bool signed_file_hash(Arena *arena, const char *path, ArchiveHashes *hashes, Prehash *prehash,
                      Error *err);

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
    char *chunk;
    size_t chunks_read;
    bool is_started;
} VerifiedStream;

/* The stream must stay where it is until it is closed. A chunk that one location fails to give is
 * asked of the next. */
void verified_stream_open(const ArchiveAddress *address, size_t chunks_skipped,
                          VerifiedStream *stream);
/* The chunk lasts until the next call. An empty one is the end. */
bool verified_stream_next(VerifiedStream *stream, Bytes *piece, Error *err);
ByteSource verified_stream_source(VerifiedStream *stream);
void verified_stream_close(VerifiedStream *stream);

/* What to do with an archive whose manifest has been read. */
typedef struct {
    bool (*consume)(void *state, Archive *archive, Error *err);
    void *state;
    /* From its first read on it emits no event and uses only arenas of its own, so another thread
     * may fetch meanwhile. */
    bool allows_read_ahead;
} ArchiveConsumer;

/* With `expected`, the manifest must agree with that entry. `*manifest` outlasts the archive.
 * With no `consume`, no more than the manifest is read. */
bool archive_read_verified(Arena *arena, const ArchiveAddress *address, const Build *expected,
                           ArchiveConsumer consumer, Manifest *manifest, Error *err);
/* The same, from bytes that something else holds against `hashes`. */
bool archive_read(Arena *arena, ByteSource source, const ArchiveHashes *hashes,
                  const Build *expected, ArchiveConsumer consumer, Manifest *manifest, Error *err);
