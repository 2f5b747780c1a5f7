#include "net/s3.h"

#include "base/path.h"
#include "wrap/url.h"

#include <string.h>

/* With no line end, which a secret that was pasted often has. */
static const char *setting(Arena *arena, const char *name, const char *other_name)
{
    const char *value = os_variable(arena, name);
    value = value || !other_name ? value : os_variable(arena, other_name);
    return value ? text_trim(arena, value) : NULL;
}

static bool credentials_add(Arena *arena, const char *region, HttpTransfer *transfer, Error *err)
{
    HttpRequest *request = &transfer->request;
    const char *token = setting(arena, "AWS_SESSION_TOKEN", NULL);
    request->aws = (AwsKey){region, setting(arena, "AWS_ACCESS_KEY_ID", NULL),
                            setting(arena, "AWS_SECRET_ACCESS_KEY", NULL)};
    request->ca_file = request->ca_file ? request->ca_file : setting(arena, "AWS_CA_BUNDLE", NULL);
    transfer->credentials_hint = "check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION and "
                                 "this machine's clock; `aws configure export-credentials "
                                 "--format env` gives those of a profile";
    if (!request->aws.id)
        return true;
    if (!request->aws.secret)
        return fail_as(err, ERROR_USAGE,
                       "AWS_ACCESS_KEY_ID is set, but AWS_SECRET_ACCESS_KEY is not");
    if (!text_is_printable(request->aws.id) || (token && !text_is_printable(token)))
        return fail_as(err, ERROR_USAGE,
                       "AWS_ACCESS_KEY_ID or AWS_SESSION_TOKEN holds a line break");
    /* Without it, libcurl before 8.0 signs an upload as if it were empty. */
    LIST_PUSH(arena, &request->headers, "x-amz-content-sha256: UNSIGNED-PAYLOAD");
    if (token)
        LIST_PUSH(arena, &request->headers, text_format(arena, "x-amz-security-token: %s", token));
    return true;
}

bool s3_prepare(Arena *arena, const char *location, S3Bucket *bucket, HttpTransfer *transfer,
                Error *err)
{
    TextList parts = text_split(arena, location + strlen(S3_SCHEME), '/');
    if (parts.count == 0 || text_list_has(parts, "..") || text_list_has(parts, ".") ||
        !text_is_made_of(location + strlen(S3_SCHEME), LETTERS DIGITS "._-/"))
        return fail_as(err, ERROR_USAGE,
                       "`%s` is not `s3://BUCKET/PREFIX` in letters, digits and `._-/`", location);
    const char *name = parts.items[0];
    const char *endpoint = setting(arena, "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL");
    const char *region = setting(arena, "AWS_REGION", "AWS_DEFAULT_REGION");
    region = region ? region : "us-east-1";
    if ((endpoint && !url_is_http(endpoint)) || !text_is_made_of(region, LETTERS DIGITS "_-"))
        return fail_as(
            err, ERROR_USAGE,
            "AWS_ENDPOINT_URL takes an http(s) URL, and AWS_REGION a name as `eu-west-1`");
    /* AWS's certificate does not cover a host name with further dots. */
    bucket->url = endpoint ? path_join(arena, endpoint, name)
                  : strchr(name, '.')
                      ? text_format(arena, "https://s3.%s.amazonaws.com/%s", region, name)
                      : text_format(arena, "https://%s.s3.%s.amazonaws.com", name, region);
    bucket->prefix = "";
    for (size_t i = 1; i < parts.count; i++)
        bucket->prefix = text_format(arena, "%s%s/", bucket->prefix, parts.items[i]);
    return credentials_add(arena, region, transfer, err);
}
