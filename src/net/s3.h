/* How `s3://BUCKET/PREFIX` is reached, by the variables that AWS's own tools read. */
#pragma once

#include "net/http_transfer.h"

#define S3_SCHEME "s3://"

/* A bucket that has turned out to lie in another region than the variables name. It outlasts a
 * request, so that only the first goes astray. A zeroed one is none. */
typedef struct {
    char name[256], region[64];
} S3Move;

typedef struct {
    const char *name, *region;
    const char *endpoint; /* NULL for AWS */
    const char *url;      /* of the bucket */
    const char *prefix;   /* empty, or ends in a slash */
    S3Move *move;
} S3Bucket;

/* Parses the location, and gives the transfer any credentials that the variables hold. The transfer
 * then follows the bucket to its region, and records that in `move`. */
bool s3_prepare(Arena *arena, const char *location, S3Move *move, S3Bucket *bucket,
                HttpTransfer *transfer, Error *err);
/* Fills in the region and the URL. */
void s3_set_region(Arena *arena, S3Bucket *bucket, const char *region);
/* If the refusal with that text names another region, aims the transfer's request there. Only the
 * region's name counts: any host that the refusal names is ignored. */
bool s3_follow_region(S3Bucket *bucket, HttpTransfer *transfer, const char *text);

/* Without its quotes, which XML may spell as entities. NULL if it is unfit for a header. */
const char *s3_etag_parse(Arena *arena, const char *text);
