/* How `s3://BUCKET/PREFIX` is reached, by the variables that AWS's own tools read. */
#pragma once

#include "net/http_transfer.h"

#define S3_SCHEME "s3://"

typedef struct {
    const char *url;    /* of the bucket */
    const char *prefix; /* empty, or ends in a slash */
} S3Bucket;

/* Parses the location, and gives the transfer any credentials that the variables hold. */
bool s3_prepare(Arena *arena, const char *location, S3Bucket *bucket, HttpTransfer *transfer,
                Error *err);
