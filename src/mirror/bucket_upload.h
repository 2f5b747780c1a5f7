/* Sends one file to a bucket: in one request, or in parts when it is too large for that. Each
 * request has a checksum, so the bucket refuses what was damaged on the way. */
#pragma once

#include "net/fetch.h"

typedef struct {
    Fetcher *fetcher;
    const char *path;
    OsFile *file;
    TextList headers;    /* which the object keeps */
    TextList conditions; /* headers for the request that makes the object appear */

    /* Set by bucket_upload: */
    const char *etag; /* as the bucket spelled it; or NULL */
    int status;       /* of the reply that failed it, or 0 */
} BucketUpload;

/* After a failure it has the bucket drop any parts, and the error says if that failed too. */
bool bucket_upload(Arena *arena, BucketUpload *upload, Error *err);
