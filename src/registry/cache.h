/* Downloads, and the archives that are kept of them, by digest. Each is verified again whenever it
 * is used, so a cache that is damaged, shared or missing costs a download and nothing more. */
#pragma once

#include "registry/archive_read.h"

/* An archive that is wanted, and what to do with it. */
typedef struct {
    Arena *arena;
    const char *cache; /* the user's cache folder, or NULL to keep nothing */
    const Build *build;
    ArchiveConsumer consumer;
    Manifest *manifest;
    /* For an install, which caches the unpacked files: where an archive of more than 1 MiB lies
     * while it arrives. After a success the caller removes the file. It also stays if the download
     * is cut off, and the next one goes on from it. NULL to cache the archive itself, if it is
     * under 64 MB. */
    const char *partial;
} ArchiveRequest;

/* Whether it is a file, and no archive of a registry that a link has brought into the cache. */
bool cache_may_own(Arena *arena, const char *path);
/* With `keeps_small`, one that an install would keep stays. */
void cache_archive_discard(Arena *arena, const char *cache, const char *digest, bool keeps_small);
/* Needs only the build's digest. Does nothing when `*is_cached` turns out false. */
bool cache_read(const ArchiveRequest *request, bool *is_cached, Error *err);
/* Reads it from that address. Its last bytes are handed on only if the whole matches the build's
 * digest, since a registry could list another's digest with other chunks. */
bool cache_download(const ArchiveRequest *request, const ArchiveAddress *address, Error *err);
