#include "net/s3.h"

#include "base/path.h"
#include "wrap/url.h"

#include <stdio.h>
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
    if (!http_check_signing(err))
        return false;
    /* Without it, libcurl before 8.0 signs an upload as if it were empty. */
    LIST_PUSH(arena, &request->headers, "x-amz-content-sha256: UNSIGNED-PAYLOAD");
    if (token)
        LIST_PUSH(arena, &request->headers, text_format(arena, "x-amz-security-token: %s", token));
    return true;
}

/* AWS's certificate does not cover a host name with further dots. */
void s3_set_region(Arena *arena, S3Bucket *bucket, const char *region)
{
    const char *name = bucket->name;
    bucket->region = text_copy(arena, region);
    bucket->url = bucket->endpoint ? path_join(arena, bucket->endpoint, name)
                  : strchr(name, '.')
                      ? text_format(arena, "https://s3.%s.amazonaws.com/%s", region, name)
                      : text_format(arena, "https://%s.s3.%s.amazonaws.com", name, region);
}

/* ---- Refusals ---- */

/* At AWS a region becomes part of the host's name, so it must have the form of `eu-west-1`. */
static bool is_region(Arena *arena, const S3Bucket *bucket, const char *text)
{
    if (!text || strlen(text) >= sizeof bucket->move->region ||
        !text_is_made_of(text, LETTERS DIGITS "_-"))
        return false;
    TextList parts = text_split(arena, text, '-');
    bool has_form = parts.count >= 3;
    for (size_t i = 0; i < parts.count; i++)
        has_form =
            has_form && text_is_made_of(parts.items[i], i + 1 < parts.count ? LETTERS : DIGITS);
    return has_form || bucket->endpoint;
}

bool s3_follow_region(S3Bucket *bucket, HttpTransfer *transfer, const char *text)
{
    Arena *arena = transfer->arena;
    HttpRequest *request = &transfer->request;
    const char *region = transfer->reply.headers.bucket_region;
    region = *region ? region : markup_take(arena, &text, "Region");
    if (!is_region(arena, bucket, region) || text_equal(region, bucket->region))
        return false;
    const char *rest = request->url + strlen(bucket->url);
    s3_set_region(arena, bucket, region);
    request->url = text_format(arena, "%s%s", bucket->url, rest);
    request->aws.region = bucket->region;
    snprintf(bucket->move->name, sizeof bucket->move->name, "%s", bucket->name);
    snprintf(bucket->move->region, sizeof bucket->move->region, "%s", region);
    event_emit(transfer->events, EVENT_STEP, "The bucket `%s` lies in %s", bucket->name, region);
    return true;
}

#define NEW_TOKEN_HINT                                                                             \
    "log in again, as with `aws sso login`, and set all three variables anew from `aws configure " \
    "export-credentials --format env`; `mirror` goes on where it stopped"

static const struct {
    const char *codes, *meaning, *hint;
} explanations[] = {
    {"ExpiredToken ExpiredTokenException TokenRefreshRequired",
     "the temporary credentials in AWS_SESSION_TOKEN have expired", NEW_TOKEN_HINT},
    {"InvalidToken InvalidTokenId",
     "AWS_SESSION_TOKEN has expired, or does not belong to AWS_ACCESS_KEY_ID",
     "unset it if the key is a lasting one; otherwise " NEW_TOKEN_HINT},
    {"RequestTimeTooSkewed", "this machine's clock differs too much from the server's",
     "set the clock right"},
    {"PermanentRedirect TemporaryRedirect IllegalLocationConstraintException",
     "the bucket lies in another region or at another endpoint",
     "set AWS_REGION to the bucket's region, and check any AWS_ENDPOINT_URL"},
};

static bool refusal_examine(void *state, HttpTransfer *transfer, const char *text, Error *err)
{
    const char *code = markup_take(transfer->arena, &(const char *){text}, "Code");
    for (size_t i = 0; code && i < COUNT_OF(explanations); i++) {
        if (!text_matches_any(transfer->arena, code, explanations[i].codes))
            continue;
        /* None of these says that the file is missing, whatever its status. */
        err->kind = ERROR_UNREACHABLE;
        error_wrap(err, "%s", explanations[i].meaning);
        error_hint(err, "%s", explanations[i].hint);
    }
    return s3_follow_region(state, transfer, text);
}

/* ---- Preparing ---- */

bool s3_prepare(Arena *arena, const char *location, S3Move *move, S3Bucket *bucket,
                HttpTransfer *transfer, Error *err)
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
    *bucket = (S3Bucket){.name = name, .endpoint = endpoint, .prefix = "", .move = move};
    s3_set_region(arena, bucket, text_equal(move->name, name) ? move->region : region);
    transfer->refusals = (RefusalReader){refusal_examine, bucket};
    for (size_t i = 1; i < parts.count; i++)
        bucket->prefix = text_format(arena, "%s%s/", bucket->prefix, parts.items[i]);
    return credentials_add(arena, bucket->region, transfer, err);
}

const char *s3_etag_parse(Arena *arena, const char *text)
{
    text = text_trim(arena, text ? text : "");
    text += *text == '&' ? strcspn(text, ";") : 0;
    text += strspn(text, "\";");
    const char *etag = text_slice(arena, text, strcspn(text, "\"&"));
    return text_is_made_of(etag, LETTERS DIGITS "-_.:+/=") ? etag : NULL;
}
