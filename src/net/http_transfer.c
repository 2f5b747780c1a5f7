#include "net/http_transfer.h"

#include "net/retry.h"
#include "wrap/url.h"

enum {
    REDIRECTS = 10,
    DEFAULT_TIMEOUT_SECONDS = 20,
    REFUSAL_SIZE = 4 * KIB,
    /* A reply that brought this much was no failed try, however it ended. */
    PROGRESS_SIZE = 64 * KIB,
};

/* ---- Failures ---- */

static bool fail_transfer(const HttpTransfer *transfer, HttpFault fault, Retry *retry, Error *err)
{
    const HttpProxy *proxy = proxy_find(transfer->proxies, transfer->url, transfer->events);
    *retry = retry_for_fault(fault, transfer->tries_spent);
    if (proxy->url)
        error_detail(err, "%s names the proxy %s", proxy->source,
                     url_shown(transfer->arena, proxy->url));
    return fail_while(err, "could not %s %s", transfer->request.method ? "send" : "fetch",
                      url_shown(transfer->arena, transfer->url));
}

static const char *refusal_text(const HttpTransfer *transfer)
{
    ReplyBody body = {.arena = transfer->arena, .http = transfer->http};
    char *text = arena_alloc(transfer->arena, REFUSAL_SIZE + 1, 1);
    size_t got;
    Error ignored;
    if (reply_body_start(&body, &transfer->reply, &ignored))
        reply_body_read(&body, text, REFUSAL_SIZE, &got, &ignored);
    return text;
}

static bool fail_status(HttpTransfer *transfer, Retry *retry, Error *err)
{
    Arena *arena = transfer->arena;
    const RefusalReader *reader = &transfer->refusals;
    /* S3 names the cause in its `Code`. */
    const char *text = refusal_text(transfer);
    const char *code = markup_take(arena, &(const char *){text}, "Code");
    int status = transfer->reply.status;
    /* A bucket that may not be listed says 403 of a file that it lacks. */
    bool is_lacking = status == 404 || status == 403 || status == 410;
    *retry = retry_for_reply(&transfer->reply);
    error_set(err, is_lacking ? ERROR_NOT_SERVED : ERROR_UNREACHABLE, "%s answered HTTP %d%s",
              url_shown(arena, transfer->url), status,
              code ? text_format(arena, " (%.60s)", code) : "");
    retry->is_amended = reader->examine && reader->examine(reader->state, transfer, text, err);
    if ((status == 401 || status == 403) && transfer->credentials_hint)
        error_hint(err, "%s", transfer->credentials_hint);
    if (status == 401 || status == 403)
        proxy_login_note_unsent(proxy_find(transfer->proxies, transfer->url, transfer->events),
                                err);
    if (status == 407 || status == 511)
        error_hint(err, "the network wants a login: in a browser, or as "
                        "`http://USER:PASSWORD@HOST:PORT` in https_proxy and http_proxy");
    if (retry->cost)
        error_hint(err, "the server is busy or broken; try again later");
    return false;
}

/* ---- Requests ---- */

static bool redirect_follow(HttpTransfer *transfer, const char *target, HttpRequest *request,
                            Error *err)
{
    Arena *arena = transfer->arena;
    const char *lower = text_lower(arena, target);
    bool is_secure = text_starts_with(text_lower(arena, transfer->url), "https://");
    if (!(is_secure ? text_starts_with(lower, "https://") : url_is_http(lower)))
        return fail_as(err, ERROR_UNREACHABLE, "%s redirects to %s, which is not HTTPS",
                       url_shown(arena, transfer->url), url_shown(arena, target));
    request->url = transfer->url = text_copy(arena, target);
    if (!url_same_server(target, transfer->request.url)) {
        request->headers = (TextList){0};
        request->aws = (AwsKey){0};
        request->uses_netrc = false;
    }
    return true;
}

/* Such a redirect would lose the signature. net/s3.c makes the request anew for that region. */
static bool leaves_region(const HttpRequest *request, const HttpReply *reply)
{
    const char *region = reply->headers.bucket_region;
    return request->aws.id && *region && !text_equal(region, request->aws.region);
}

/* Asks for what the server sends from `offset` on. */
static bool reply_await(HttpTransfer *transfer, uint64_t offset, Retry *retry, Error *err)
{
    HttpRequest request = transfer->request;
    HttpReply *reply = &transfer->reply;
    request.offset = offset;
    transfer->url = request.url;
    *reply = (HttpReply){0};
    for (int redirects = 0; redirects <= REDIRECTS; redirects++) {
        request.proxy = proxy_find(transfer->proxies, request.url, transfer->events);
        if (!http_start(transfer->http, &request, reply, err))
            return fail_transfer(transfer, http_fault(transfer->http), retry, err);
        if (!reply->redirect || request.method || leaves_region(&request, reply))
            return true;
        if (!redirect_follow(transfer, reply->redirect, &request, err))
            return false;
    }
    return fail_as(err, ERROR_UNREACHABLE, "%s redirects more than %d times",
                   url_shown(transfer->arena, transfer->request.url), REDIRECTS);
}

/* Whether the reply to a request for a range may count in other bytes than the body does. A range
 * that lies past the end of a compressed file may well lie within the file itself. */
static bool is_range_useless(const HttpTransfer *transfer)
{
    const HttpReply *reply = &transfer->reply;
    return reply->status == 206
               ? !reply_body_continues(&transfer->body, reply)
               : reply->status == 416 && (!transfer->has_body || transfer->body.is_compressed);
}

/* Takes the file to be sent as it is, from the position that is read next. */
static void body_reset(HttpTransfer *transfer)
{
    ReplyBody *body = &transfer->body;
    body->headers = (HttpHeaders){0};
    body->is_compressed = transfer->has_body = false;
    body->received = body->position = transfer->request.offset;
}

/* Asks for the rest of the compressed bytes, else for the rest of the plain ones, else for all. */
static bool rest_await(HttpTransfer *transfer, uint64_t *offset, Retry *retry, Error *err)
{
    ReplyBody *body = &transfer->body;
    *offset = body->received;
    if (!reply_await(transfer, *offset, retry, err))
        return false;
    if (body->is_compressed && transfer->reply.status == 206 && is_range_useless(transfer)) {
        body_reset(transfer);
        *offset = body->received;
        if (!reply_await(transfer, *offset, retry, err))
            return false;
    }
    if (*offset == 0 || !is_range_useless(transfer))
        return true;
    *offset = 0;
    return reply_await(transfer, 0, retry, err);
}

static bool request_once(HttpTransfer *transfer, Retry *retry, Error *err)
{
    ReplyBody *body = &transfer->body;
    uint64_t offset;
    *retry = (Retry){0};
    transfer->furthest = body->position > transfer->furthest ? body->position : transfer->furthest;
    if (!rest_await(transfer, &offset, retry, err))
        return false;
    int status = transfer->reply.status;
    transfer->has_ended = status == 416 && offset;
    if (status / 100 != 2)
        return transfer->has_ended || fail_status(transfer, retry, err);
    transfer->has_body = true;
    return (status == 206 && offset) || reply_body_start(body, &transfer->reply, err) ||
           fail_transfer(transfer, body->fault, retry, err);
}

static bool request_with_retries(HttpTransfer *transfer, Error *err)
{
    for (Retry retry; !request_once(transfer, &retry, err);)
        if (!retry_wait(retry, &transfer->tries_spent, transfer->events, err))
            return false;
    return true;
}

bool http_transfer_start(Arena *arena, HttpTransfer *transfer, Error *err)
{
    HttpRequest *request = &transfer->request;
    const char *timeout = os_variable(arena, "QPKG_HTTP_TIMEOUT");
    int64_t seconds = DEFAULT_TIMEOUT_SECONDS;
    if (timeout && !(text_to_number(timeout, &seconds) && seconds >= 1 && seconds <= 3600))
        return fail_as(err, ERROR_USAGE, "QPKG_HTTP_TIMEOUT takes 1 to 3600 seconds, not `%s`",
                       timeout);
    if (request->timeout_seconds < seconds)
        request->timeout_seconds = seconds;
    transfer->arena = arena;
    transfer->tries_spent = 0;
    transfer->body = (ReplyBody){arena, transfer->http, .keeps_encoding = transfer->keeps_encoding};
    body_reset(transfer);
    return request_with_retries(transfer, err);
}

/* ---- Reading ---- */

/* A reply may start the file anew, and then what has been read already is passed over. */
static bool body_read(HttpTransfer *transfer, void *buffer, size_t size, size_t *got, Error *err)
{
    ReplyBody *body = &transfer->body;
    char block[16 * KIB];
    *got = 0;
    for (uint64_t left; (left = transfer->request.offset - body->position);) {
        size_t wanted = left < sizeof block ? (size_t)left : sizeof block, count;
        if (!reply_body_read(body, block, wanted, &count, err))
            return false;
        if (count < wanted)
            return true;
    }
    bool ok = reply_body_read(body, buffer, size, got, err);
    transfer->request.offset += *got;
    return ok;
}

bool http_transfer_read(HttpTransfer *transfer, void *buffer, size_t size, size_t *got, Error *err)
{
    const ReplyBody *body = &transfer->body;
    for (*got = 0; *got < size && !transfer->has_ended;) {
        size_t count;
        bool ok = body_read(transfer, (char *)buffer + *got, size - *got, &count, err);
        *got += count;
        bool has_progressed = body->position >= transfer->furthest + PROGRESS_SIZE;
        /* A compressed body marks its own end. */
        if (ok && (*got == size || body->position >= transfer->size || !has_progressed ||
                   body->is_compressed))
            return true;
        if (!ok) {
            Retry retry;
            fail_transfer(transfer, body->fault, &retry, err);
            transfer->tries_spent = has_progressed ? 0 : transfer->tries_spent;
            if (!retry_wait(retry, &transfer->tries_spent, transfer->events, err))
                return false;
        }
        if (!request_with_retries(transfer, err))
            return false;
    }
    return true;
}
