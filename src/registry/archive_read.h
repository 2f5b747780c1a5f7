/* Opens a verified archive, checks its manifest, and hands it to whoever wants its files. */
#pragma once

#include "format/archive.h"
#include "registry/verified_stream.h"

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
/* The same, from bytes that something else checks against `hashes`. The `observer`, which may be
 * empty, sees each of them first, in any thread. */
bool archive_read(Arena *arena, ByteSource source, ByteSink observer, const ArchiveHashes *hashes,
                  const Build *expected, ArchiveConsumer consumer, Manifest *manifest, Error *err);
