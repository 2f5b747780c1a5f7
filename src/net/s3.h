/* How `s3://BUCKET/PREFIX` is reached, by the variables that AWS's own tools read. */
#pragma once

#include "net/http_transfer.h"

#define S3_SCHEME "s3://"

typedef struct {
    const char *url;    /* of the bucket */
    const char *prefix; /* empty, or ends in a slash */
} Bucket;

/* Gives the exchange its credentials too, if the variables hold any. */
bool bucket_address(Arena *arena, const char *location, Bucket *bucket, HttpTransfer *transfer,
                    Error *err);
const char *bucket_object_url(Arena *arena, const Bucket *bucket, const char *path);
