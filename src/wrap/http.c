#include "wrap/http.h"

#include "wrap/url.h"

#include <curl/curl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { STALL_BYTES_PER_SECOND = 1000, HEADERS_LIMIT = 256 * KIB };

struct Http {
    CURLM *multi;
    CURL *easy;
    struct curl_slist *headers;
    char message[CURL_ERROR_SIZE];
    bool finished, paused;
    bool has_malformed_login;
    CURLcode result;
    size_t header_bytes;
    HttpHeaders reply_headers;
    ProxyLogin proxy_login;
    HttpBody body;
    uint64_t body_sent;
    /* What has arrived and is not yet read. When it is full the transfer pauses. */
    char pending[512 * KIB];
    size_t start, end;
};

/* ---- Opening ---- */

/* Before 7.84, libcurl's start may not run in two threads at once. */
static bool library_start(void)
{
    static atomic_flag is_busy = ATOMIC_FLAG_INIT;
    static bool has_started;
    while (atomic_flag_test_and_set(&is_busy))
        os_sleep(1);
    bool ok = has_started = has_started || curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
    atomic_flag_clear(&is_busy);
    return ok;
}

/* An earlier one leaves headers unsigned that S3 wants signed, and signs an upload as empty. */
bool http_check_signing(Error *err)
{
    if (!library_start())
        return fail(err, "libcurl could not start");
    const curl_version_info_data *library = curl_version_info(CURLVERSION_NOW);
    if (library->version_num >= CURL_VERSION_BITS(7, 87, 0))
        return true;
    error_set(err, ERROR_UNREACHABLE,
              "libcurl %s is too old to sign requests to S3, which takes 7.87 or later",
              library->version);
    return fail_with_hint(err, "install a release of qpkg, which has its own libcurl; to read a "
                               "public bucket, unset AWS_ACCESS_KEY_ID");
}

bool http_open(Arena *arena, Http **http, Error *err)
{
    Http *opened = ARENA_NEW(arena, Http);
    if (!library_start() || !(opened->multi = curl_multi_init()))
        return fail(err, "libcurl could not start");
    if (!(opened->easy = curl_easy_init())) {
        curl_multi_cleanup(opened->multi);
        return fail(err, "libcurl could not start");
    }
    *http = opened;
    return true;
}

static void request_end(Http *http)
{
    curl_multi_remove_handle(http->multi, http->easy);
    curl_slist_free_all(http->headers);
    http->headers = NULL;
}

void http_close(Http *http)
{
    request_end(http);
    curl_easy_cleanup(http->easy);
    curl_multi_cleanup(http->multi);
}

/* ---- The request ---- */

static size_t body_receive(char *data, size_t one, size_t size, void *state)
{
    (void)one;
    Http *http = state;
    if (size > sizeof http->pending - http->end) {
        http->paused = true;
        return CURL_WRITEFUNC_PAUSE;
    }
    memcpy(http->pending + http->end, data, size);
    http->end += size;
    return size;
}

static size_t header_receive(const char *data, size_t one, size_t size, void *state)
{
    (void)one;
    Http *http = state;
    http_headers_take(&http->reply_headers, (Bytes){data, size});
    proxy_login_take_header(&http->proxy_login, (Bytes){data, size});
    http->header_bytes += size;
    return http->header_bytes > HEADERS_LIMIT ? 0 : size;
}

static size_t body_send(char *data, size_t one, size_t size, void *state)
{
    (void)one;
    Http *http = state;
    const HttpBody *body = &http->body;
    uint64_t at = body->start + http->body_sent, left = body->size - http->body_sent;
    Error ignored;
    size = size < left ? size : (size_t)left;
    if (body->text)
        memcpy(data, body->text + at, size);
    else if (!os_seek(body->file, at, &ignored) ||
             !os_read(body->file, data, size, &size, &ignored))
        return CURL_READFUNC_ABORT;
    http->body_sent += size;
    return size;
}

/* libcurl sends a body again after a proxy's challenge, or when an idle connection has closed. */
static int body_rewind(void *state, curl_off_t offset, int origin)
{
    Http *http = state;
    if (origin != SEEK_SET || offset != 0)
        return CURL_SEEKFUNC_FAIL;
    http->body_sent = 0;
    return CURL_SEEKFUNC_OK;
}

static void body_attach(Http *http, HttpBody body)
{
    http->body = body;
    http->body_sent = 0;
    curl_easy_setopt(http->easy, CURLOPT_UPLOAD, (long)(body.file || body.text));
    curl_easy_setopt(http->easy, CURLOPT_INFILESIZE_LARGE, (curl_off_t)body.size);
    curl_easy_setopt(http->easy, CURLOPT_READFUNCTION, body_send);
    curl_easy_setopt(http->easy, CURLOPT_READDATA, http);
    curl_easy_setopt(http->easy, CURLOPT_SEEKFUNCTION, body_rewind);
    curl_easy_setopt(http->easy, CURLOPT_SEEKDATA, http);
}

static const char *ca_file_of_variables(Arena *arena)
{
    /* Activating a conda environment on Windows sets the first to conda's own bundle, which would
     * hide the authorities that an organisation has put in the system's store. */
    static const char *const names[] = {"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"};
    const char *file = NULL;
    for (size_t i = os_variable(arena, "__CONDA_OPENSSL_CERT_FILE_SET") != NULL;
         i < COUNT_OF(names) && !file; i++)
        file = os_variable(arena, names[i]);
    return file;
}

/* What users of pip and of the curl program expect of their variables, and libcurl does not do. */
static void variables_apply(Arena *arena, CURL *easy, const HttpRequest *request)
{
    const char *file = request->ca_file ? request->ca_file : ca_file_of_variables(arena);
    const char *folder = os_variable(arena, "SSL_CERT_DIR");
    if (file)
        curl_easy_setopt(easy, CURLOPT_CAINFO, file);
    if (folder)
        curl_easy_setopt(easy, CURLOPT_CAPATH, folder);
    curl_easy_setopt(easy, CURLOPT_NETRC_FILE, os_variable(arena, "NETRC"));
}

static void proxy_attach(CURL *easy, const HttpProxy *proxy)
{
    /* With CURLAUTH_ONLY, libcurl waits for a challenge. Without, it would try an upload with an
     * empty body first, which a proxy that remembers this machine would pass on. */
    bool has_challenge = proxy->scheme && proxy->scheme != CURLAUTH_BASIC;
    curl_easy_setopt(easy, CURLOPT_PROXY, proxy->url ? proxy->url : "");
    curl_easy_setopt(easy, CURLOPT_PROXYAUTH, proxy->scheme | (has_challenge ? CURLAUTH_ONLY : 0));
    /* An empty login stands for the user's Kerberos ticket or Windows session. */
    if (proxy->scheme && !url_has_login(proxy->url))
        curl_easy_setopt(easy, CURLOPT_PROXYUSERPWD, ":");
}

static bool credentials_attach(Arena *arena, Http *http, const HttpRequest *request, Error *err)
{
    FOR_EACH (Text, header, request->headers) {
        struct curl_slist *longer = curl_slist_append(http->headers, *header);
        if (!longer)
            return fail(err, "libcurl ran out of memory");
        http->headers = longer;
    }
    curl_easy_setopt(http->easy, CURLOPT_HTTPHEADER, http->headers);
    curl_easy_setopt(http->easy, CURLOPT_NETRC,
                     (long)(request->uses_netrc ? CURL_NETRC_OPTIONAL : CURL_NETRC_IGNORED));
    if (!request->aws.id)
        return true;
    curl_easy_setopt(http->easy, CURLOPT_USERNAME, request->aws.id);
    curl_easy_setopt(http->easy, CURLOPT_PASSWORD, request->aws.secret);
    return curl_easy_setopt(http->easy, CURLOPT_AWS_SIGV4,
                            text_format(arena, "aws:amz:%s:s3", request->aws.region)) == CURLE_OK ||
           fail(err, "this libcurl cannot sign requests to S3");
}

static bool request_set(Arena *arena, Http *http, const HttpRequest *request, Error *err)
{
    CURL *easy = http->easy;
    curl_easy_reset(easy);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "qpkg/" QPKG_VERSION);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, body_receive);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, http);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, header_receive);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, http);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, http->message);
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)(128 * KIB));
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, (long)request->timeout_seconds);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_TIME, (long)request->timeout_seconds);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, (long)STALL_BYTES_PER_SECOND);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    /* Schannel would refuse a site's own authority, or a proxy's, for having no revocation list. */
    curl_easy_setopt(easy, CURLOPT_SSL_OPTIONS, (long)CURLSSLOPT_REVOKE_BEST_EFFORT);
    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "identity");
    curl_easy_setopt(easy, CURLOPT_HTTP_CONTENT_DECODING, 0L);
    if (request->offset)
        curl_easy_setopt(easy, CURLOPT_RANGE, text_format(arena, "%" PRIu64 "-", request->offset));
    variables_apply(arena, easy, request);
    proxy_attach(easy, request->proxy);
    body_attach(http, request->body);
    /* libcurl takes part of such a password for a host or a port, and names those in its messages.
     */
    http->has_malformed_login =
        url_login_is_malformed(request->url) ||
        (request->proxy->url && url_login_is_malformed(request->proxy->url));
    return credentials_attach(arena, http, request, err) &&
           ((curl_easy_setopt(easy, CURLOPT_URL, request->url) == CURLE_OK &&
             curl_multi_add_handle(http->multi, easy) == CURLM_OK) ||
            fail_as(err, ERROR_UNREACHABLE, "libcurl does not take this URL"));
}

/* ---- The reply ---- */

/* Returns when bytes are pending or the transfer is over. */
static void await_bytes(Http *http)
{
    http->start = http->end = 0;
    if (http->paused) {
        http->paused = false;
        curl_easy_pause(http->easy, CURLPAUSE_CONT);
    }
    while (!http->finished && http->end == 0) {
        int count = 0;
        bool broken = curl_multi_perform(http->multi, &count) != CURLM_OK;
        const CURLMsg *done = curl_multi_info_read(http->multi, &count);
        http->finished = broken || done;
        http->result = done ? done->data.result : CURLE_RECV_ERROR;
        if (!http->finished && http->end == 0)
            curl_multi_poll(http->multi, NULL, 0, 1000, NULL);
    }
}

static bool result_check(const Http *http, Error *err)
{
    if (http->result == CURLE_OK)
        return true;
    /* Of a faulty proxy URL, libcurl's message would show the password, or its start. */
    bool is_fit_to_show = http->message[0] && !strchr(http->message, '@') &&
                          strlen(http->message) + 2 < sizeof http->message &&
                          !http->has_malformed_login;
    error_set(err, ERROR_UNREACHABLE, "%s",
              http->header_bytes > HEADERS_LIMIT ? "the reply's headers do not end"
              : is_fit_to_show                   ? http->message
                                                 : curl_easy_strerror(http->result));
    if (http->has_malformed_login)
        error_hint(err, "in the password of a URL or a proxy, write `/` as %%2F, `?` as %%3F, `#` "
                        "as %%23 and `@` as %%40");
    if (http->result == CURLE_PEER_FAILED_VERIFICATION)
        error_hint(err, "if your site has its own certificate authority, name its file in "
                        "SSL_CERT_FILE or with `--ca FILE`; a wrong clock has this effect too");
    if (http->result == CURLE_SSL_CACERT_BADFILE)
        error_hint(err, "`--ca`, SSL_CERT_FILE, REQUESTS_CA_BUNDLE and CURL_CA_BUNDLE each take a "
                        "file of certificates in PEM, which start with `-----BEGIN`");
    long tunnel_status = 0;
    curl_easy_getinfo(http->easy, CURLINFO_HTTP_CONNECTCODE, &tunnel_status);
    if (http->result == CURLE_COULDNT_RESOLVE_PROXY || tunnel_status >= 400)
        error_hint(err, "check https_proxy and http_proxy: `http://USER:PASSWORD@HOST:PORT`");
    if (http->result == CURLE_OPERATION_TIMEDOUT)
        error_hint(err, "QPKG_HTTP_TIMEOUT=SECONDS gives a slow server more time");
    return false;
}

HttpFault http_fault(const Http *http)
{
    switch (http->result) {
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_CONNECT:
        return HTTP_NO_CONTACT;
    case CURLE_GOT_NOTHING:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
    case CURLE_PARTIAL_FILE:
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_SEND_FAIL_REWIND:
    case CURLE_SSL_CONNECT_ERROR:
        return HTTP_BROKEN;
    case CURLE_OPERATION_TIMEDOUT:
        return HTTP_STALLED;
    default:
        return HTTP_PERMANENT;
    }
}

/* Returns when the reply has started, or the transfer has failed. */
static bool request_send(Http *http, const HttpRequest *request, Error *err)
{
    request_end(http);
    http->message[0] = '\0';
    http->reply_headers = (HttpHeaders){0};
    http->finished = http->paused = false;
    http->header_bytes = 0;
    http->result = CURLE_FAILED_INIT;
    Arena scratch = {0};
    bool is_set = request_set(&scratch, http, request, err);
    arena_release(&scratch);
    if (is_set)
        await_bytes(http);
    return is_set;
}

/* The status that a proxy gave for a tunnel, or else the reply's. */
static long first_status(const Http *http)
{
    long status = 0, tunnel_status = 0;
    curl_easy_getinfo(http->easy, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(http->easy, CURLINFO_HTTP_CONNECTCODE, &tunnel_status);
    return tunnel_status ? tunnel_status : status;
}

static bool request_send_with_login(Http *http, const HttpRequest *request, Error *err)
{
    proxy_login_start(&http->proxy_login, request->proxy);
    do {
        if (!request_send(http, request, err))
            return false;
        if (!request->proxy->url || first_status(http) != 407)
            return true;
    } while (proxy_login_advance(&http->proxy_login, request->proxy));
    http->result = CURLE_LOGIN_DENIED;
    return proxy_login_fail(&http->proxy_login, request->proxy, err);
}

bool http_start(Http *http, const HttpRequest *request, HttpReply *reply, Error *err)
{
    if (!request_send_with_login(http, request, err))
        return false;
    long status = 0;
    curl_off_t retry_after = 0;
    curl_easy_getinfo(http->easy, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(http->easy, CURLINFO_RETRY_AFTER, &retry_after);
    *reply = (HttpReply){(int)status, NULL, retry_after > 0 ? retry_after : 0, http->reply_headers};
    /* libcurl works out where a redirect leads only when its body has ended. */
    for (int pieces = 0; status / 100 == 3 && !http->finished && pieces < 16; pieces++)
        await_bytes(http);
    curl_easy_getinfo(http->easy, CURLINFO_REDIRECT_URL, &reply->redirect);
    if (http->end || result_check(http, err))
        return true;
    if (first_status(http) == 401 || first_status(http) == 403)
        proxy_login_note_unsent(request->proxy, err);
    return false;
}

bool http_read(Http *http, void *buffer, size_t size, size_t *got, Error *err)
{
    for (*got = 0; *got < size;) {
        if (http->start == http->end)
            await_bytes(http);
        size_t count = http->end - http->start;
        if (count == 0)
            return result_check(http, err);
        count = count < size - *got ? count : size - *got;
        memcpy((char *)buffer + *got, http->pending + http->start, count);
        http->start += count;
        *got += count;
    }
    return true;
}
