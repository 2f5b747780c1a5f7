/* One HTTP(S) request at a time. The caller pulls the reply's body, so that it can check and unpack
 * as that arrives. Nothing here follows a redirect or decodes a body, and a request is repeated
 * only to log in to a proxy. */
#pragma once

#include "os/os.h"
#include "wrap/http_headers.h"
#include "wrap/proxy_login.h"

/* Keeps connections open between requests. Each thread needs its own. */
typedef struct Http Http;

/* For AWS Signature Version 4. */
typedef struct {
    const char *region, *id, *secret;
} AwsKey;

/* `size` bytes from `start` on, of a file or else of a text. With neither, there is no body. */
typedef struct {
    OsFile *file;
    const char *text;
    uint64_t start, size;
} HttpBody;

typedef struct {
    const char *url;
    HttpProxy *proxy;
    const char *method; /* NULL for GET */
    uint64_t offset;    /* asks for the bytes from here on */
    HttpBody body;
    const char *ca_file; /* NULL for those of the variables, or the system's */
    int64_t timeout_seconds;

    /* Credentials: */
    TextList headers;
    AwsKey aws; /* with a NULL `id`, none */
    bool uses_netrc;
} HttpRequest;

typedef struct {
    int status;
    const char *redirect; /* absolute, and lasts until the next request; or NULL */
    int64_t retry_after;  /* in seconds, or 0 */
    HttpHeaders headers;
} HttpReply;

/* Why a request failed. */
typedef enum {
    HTTP_PERMANENT,  /* it would fail again */
    HTTP_NO_CONTACT, /* the name is unknown, or nothing listens */
    HTTP_BROKEN,
    HTTP_STALLED,
} HttpFault;

/* Fails with ERROR_UNREACHABLE when the libcurl in use is too old to sign for S3. */
bool http_check_signing(Error *err);

bool http_open(Arena *arena, Http **http, Error *err);
void http_close(Http *http);

/* Returns once there is a reply, of any status. This and http_read fail with ERROR_UNREACHABLE. */
bool http_start(Http *http, const HttpRequest *request, HttpReply *reply, Error *err);
/* Gives fewer than `size` bytes only at the end, or with a failure. */
bool http_read(Http *http, void *buffer, size_t size, size_t *got, Error *err);
HttpFault http_fault(const Http *http);
