#include "net/http_transfer.h"

#include "net/retry.h"
#include "wrap/url.h"

enum {
    REDIRECTS = 10,
    DEFAULT_TIMEOUT_SECONDS = 20,
    /* A reply that brought this much was no failed try, however it ended. */
    PROGRESS_SIZE = 64 * KIB,
};

static bool fail_transfer(const HttpTransfer *transfer, Retry *retry, Error *err)
{
    *retry = retry_for_fault(http_fault(transfer->http), transfer->tries_spent);
    return fail_while(err, "could not %s %s", transfer->request.body ? "send" : "fetch",
                      url_shown(transfer->arena, transfer->url));
}

/* S3 names the cause in its `Code`. */
static const char *refusal_reason(const HttpTransfer *transfer)
{
    char start[4 * KIB] = "";
    size_t got;
    Error ignored;
    http_read(transfer->http, start, sizeof start - 1, &got, &ignored);
    const char *code = markup_take(transfer->arena, &(const char *){start}, "Code");
    return code ? text_format(transfer->arena, " (%.60s)", code) : "";
}

static bool fail_status(const HttpTransfer *transfer, const HttpReply *reply, Retry *retry,
                        Error *err)
{
    int status = reply->status;
    /* A bucket that may not be listed says 403 of a file that it lacks. */
    bool is_lacking = status == 404 || status == 403 || status == 410;
    *retry = retry_for_reply(reply);
    error_set(err, is_lacking ? ERROR_NOT_SERVED : ERROR_UNREACHABLE, "%s answered HTTP %d%s",
              url_shown(transfer->arena, transfer->url), status, refusal_reason(transfer));
    if ((status == 401 || status == 403) && transfer->credentials_hint)
        error_hint(err, "%s", transfer->credentials_hint);
    if (status == 407 || status == 511)
        error_hint(err, "the network wants a login: in a browser, or as "
                        "`http://USER:PASSWORD@HOST:PORT` in https_proxy and http_proxy");
    if (retry->cost)
        error_hint(err, "the server is busy or broken; try again later");
    return false;
}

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

static bool reply_await(HttpTransfer *transfer, HttpReply *reply, Retry *retry, Error *err)
{
    HttpRequest request = transfer->request;
    transfer->url = request.url;
    for (int redirects = 0; redirects <= REDIRECTS; redirects++) {
        if (!http_start(transfer->http, &request, reply, err))
            return fail_transfer(transfer, retry, err);
        if (!reply->redirect || request.method)
            return true;
        if (!redirect_follow(transfer, reply->redirect, &request, err))
            return false;
    }
    return fail_as(err, ERROR_UNREACHABLE, "%s redirects more than %d times",
                   url_shown(transfer->arena, transfer->request.url), REDIRECTS);
}

/* A server may ignore the range that it was asked for, and send the whole file. */
static bool start_skip(HttpTransfer *transfer, Retry *retry, Error *err)
{
    char block[16 * KIB];
    for (uint64_t left = transfer->request.offset; left && !transfer->has_ended;) {
        size_t size = left < sizeof block ? (size_t)left : sizeof block, got;
        if (!http_read(transfer->http, block, size, &got, err))
            return fail_transfer(transfer, retry, err);
        transfer->has_ended = got < size;
        left -= got;
    }
    return true;
}

static bool request_once(HttpTransfer *transfer, Retry *retry, Error *err)
{
    HttpReply *reply = &transfer->reply;
    *reply = (HttpReply){0};
    *retry = (Retry){0};
    transfer->reply_offset = transfer->request.offset;
    if (!reply_await(transfer, reply, retry, err))
        return false;
    transfer->has_ended = reply->status == 416 && transfer->request.offset;
    if (reply->status == 200)
        return start_skip(transfer, retry, err);
    return reply->status / 100 == 2 || transfer->has_ended ||
           fail_status(transfer, reply, retry, err);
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
    const char *timeout = os_variable(arena, "QPKG_HTTP_TIMEOUT");
    int64_t *seconds = &transfer->request.timeout_seconds;
    transfer->arena = arena;
    transfer->tries_spent = 0;
    *seconds = DEFAULT_TIMEOUT_SECONDS;
    if (timeout && !(text_to_number(timeout, seconds) && *seconds >= 1 && *seconds <= 3600))
        return fail_as(err, ERROR_USAGE, "QPKG_HTTP_TIMEOUT takes 1 to 3600 seconds, not `%s`",
                       timeout);
    return request_with_retries(transfer, err);
}

bool http_transfer_read(HttpTransfer *transfer, void *buffer, size_t size, size_t *got, Error *err)
{
    uint64_t *offset = &transfer->request.offset;
    for (*got = 0; *got < size && !transfer->has_ended;) {
        size_t count;
        bool ok = http_read(transfer->http, (char *)buffer + *got, size - *got, &count, err);
        *got += count;
        *offset += count;
        bool has_progressed = *offset - transfer->reply_offset >= PROGRESS_SIZE;
        if (ok && (*got == size || *offset >= transfer->size || !has_progressed))
            return true;
        if (!ok) {
            Retry retry;
            fail_transfer(transfer, &retry, err);
            transfer->tries_spent = has_progressed ? 0 : transfer->tries_spent;
            if (!retry_wait(retry, &transfer->tries_spent, transfer->events, err))
                return false;
        }
        if (!request_with_retries(transfer, err))
            return false;
    }
    return true;
}
