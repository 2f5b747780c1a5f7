/* An archive's bytes, each chunk held against its digest before anything else sees it. */
#pragma once

#include "format/archive.h"
#include "format/minisign.h"
#include "net/fetch.h"

/* Reads a local file once, for all that vouches for it. */
bool seal_file(Arena *arena, const char *path, ArchiveSeal *seal, Prehash *prehash, Error *err);

/* Where an archive is, and what it must be. */
typedef struct {
    Fetcher *fetcher;
    const char *path;
    ArchiveSeal seal;
    const char *title; /* shown beside its progress */
    const Events *events;
} Origin;

typedef struct {
    Origin origin;
    Arena scratch;
    char *chunk;
    size_t chunks_read;
    bool is_started;
} VerifiedStream;

/* The stream must stay where it is until it is closed. A chunk that one location fails to give is
 * asked of the next. */
void verified_stream_open(const Origin *origin, size_t chunks_skipped, VerifiedStream *stream);
/* The chunk lasts until the next call. An empty one is the end. */
bool verified_stream_next(VerifiedStream *stream, Bytes *piece, Error *err);
ByteSource verified_stream_source(VerifiedStream *stream);
void verified_stream_close(VerifiedStream *stream);

/* What to do with an archive whose manifest has been read. */
typedef struct {
    bool (*use)(void *state, Archive *archive, Error *err);
    void *state;
    /* From its first read on it emits no event and uses only arenas of its own, so another thread
     * may fetch meanwhile. */
    bool reads_alone;
} ArchiveUser;

/* With `expected`, the manifest must agree with that entry. `*manifest` outlasts the archive.
 * With no `use`, no more than the manifest is read. */
bool archive_read_verified(Arena *arena, const Origin *origin, const Build *expected,
                           ArchiveUser user, Manifest *manifest, Error *err);
/* The same, from bytes that something else holds against `seal`. */
bool archive_read(Arena *arena, ByteSource source, const ArchiveSeal *seal, const Build *expected,
                  ArchiveUser user, Manifest *manifest, Error *err);
