/* The archives that a user has fetched, by digest. Each is verified again whenever it is used, so a
 * cache that is damaged, shared or missing costs a download and nothing more. */
#pragma once

#include "registry/archive_read.h"

/* An archive that is wanted, and what to do with it. */
typedef struct {
    Arena *arena;
    const char *cache; /* the user's cache folder, or NULL to keep nothing */
    const Build *build;
    ArchiveConsumer consumer;
    Manifest *manifest;
} ArchiveRequest;

/* Needs only the build's digest. Does nothing when `*is_cached` turns out false. */
bool cache_read(const ArchiveRequest *request, bool *is_cached, Error *err);
/* Reads it from that address, and caches it if it is small. A build that is not from an
 * index is checked against its whole digest too, since the registry could list the digest with
 * other chunks. */
bool cache_download(const ArchiveRequest *request, const ArchiveAddress *address, Error *err);
