/* Fetches, checks and unpacks a recipe's `source.url` or `source.pypi`. The cache keeps each file
 * that passed, and it is checked again whenever it is used. */
#pragma once

#include "builder/job.h"

/* `*top` is the one folder that the download holds, or else the folder that holds it all. */
bool download_sources(const BuildJob *job, const char **top, Error *err);

typedef struct {
    const char *name, *version, *sha256;
    const char *folder; /* its top, in the job's `work` */
} PypiSdist;

/* `spec` is `NAME==VERSION`, or `NAME` for the newest release that is neither yanked nor a
 * pre-release. The job needs only its arena, events, work, cache and environment; the last two may
 * be NULL. */
bool download_sdist(const BuildJob *job, const char *spec, PypiSdist *sdist, Error *err);
