#include "net/http_transfer.h"

#include "base/url.h"

#include <inttypes.h>

enum {
    TRIES = 4, /* of which a stall takes two */
    REDIRECTS = 10,
    FIRST_PAUSE_MS = 200,
    LONGEST_PAUSE_SECONDS = 60,
    USUAL_PATIENCE_SECONDS = 20,
    /* A reply that brought this much was no failed try, however it ended. */
    HEADWAY = 64 * KIB,
};

/* What a failure means for trying again. */
typedef struct {
    int tries; /* 0 when there is no point */
    int64_t pause_seconds;
} Setback;

static bool fail_transfer(const Exchange *exchange, Setback *setback, Error *err)
{
    static const int tries[] = {[HTTP_NO_CONTACT] = 1, [HTTP_BROKEN] = 1, [HTTP_STALLED] = 2};
    HttpFault fault = http_fault(exchange->http);
    /* A machine with no network gets its answer at once. One that has lost it gets time. */
    bool never_answered = fault == HTTP_NO_CONTACT && exchange->tries_spent == 0;
    *setback = (Setback){.tries = never_answered ? 0 : tries[fault]};
    return fail_while(err, "could not %s %s", exchange->request.body ? "send" : "fetch",
                      url_shown(exchange->arena, exchange->url));
}

/* S3 names the cause in its `Code`. */
static const char *refusal_reason(const Exchange *exchange)
{
    char start[4 * KIB] = "";
    size_t got;
    Error ignored;
    http_read(exchange->http, start, sizeof start - 1, &got, &ignored);
    const char *code = markup_take(exchange->arena, &(const char *){start}, "Code");
    return code ? text_format(exchange->arena, " (%.60s)", code) : "";
}

static bool fail_status(const Exchange *exchange, const HttpReply *reply, Setback *setback,
                        Error *err)
{
    int status = reply->status;
    /* A bucket that may not be listed says 403 of a file that it lacks. */
    bool is_lacking = status == 404 || status == 403 || status == 410;
    bool is_busy =
        status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
    *setback = (Setback){is_busy, reply->retry_after};
    error_set(err, is_lacking ? ERROR_NOT_SERVED : ERROR_UNREACHABLE, "%s answered HTTP %d%s",
              url_shown(exchange->arena, exchange->url), status, refusal_reason(exchange));
    if ((status == 401 || status == 403) && exchange->credentials_hint)
        error_hint(err, "%s", exchange->credentials_hint);
    if (status == 407 || status == 511)
        error_hint(err, "the network wants a login: in a browser, or as "
                        "`http://USER:PASSWORD@HOST:PORT` in https_proxy and http_proxy");
    if (is_busy)
        error_hint(err, "the server is busy or broken; try again later");
    return false;
}

static bool redirect_follow(Exchange *exchange, const char *target, HttpRequest *request,
                            Error *err)
{
    Arena *arena = exchange->arena;
    const char *origin = url_origin(arena, target);
    bool is_secure = text_starts_with(url_origin(arena, exchange->url), "https://");
    if (!(is_secure ? text_starts_with(origin, "https://") : url_is_http(origin)))
        return fail_as(err, ERROR_UNREACHABLE, "%s redirects to %s, which is not HTTPS",
                       url_shown(arena, exchange->url), url_shown(arena, target));
    request->url = exchange->url = text_copy(arena, target);
    if (!text_equal(origin, url_origin(arena, exchange->request.url))) {
        request->headers = (TextList){0};
        request->aws = (AwsKey){0};
        request->uses_netrc = false;
    }
    return true;
}

static bool reply_await(Exchange *exchange, HttpReply *reply, Setback *setback, Error *err)
{
    HttpRequest request = exchange->request;
    exchange->url = request.url;
    for (int redirects = 0; redirects <= REDIRECTS; redirects++) {
        if (!http_start(exchange->http, &request, reply, err))
            return fail_transfer(exchange, setback, err);
        if (!reply->redirect || request.method)
            return true;
        if (!redirect_follow(exchange, reply->redirect, &request, err))
            return false;
    }
    return fail_as(err, ERROR_UNREACHABLE, "%s redirects more than %d times",
                   url_shown(exchange->arena, exchange->request.url), REDIRECTS);
}

/* A server may ignore the range that it was asked for, and send the whole file. */
static bool start_skip(Exchange *exchange, Setback *setback, Error *err)
{
    char block[16 * KIB];
    for (uint64_t left = exchange->request.offset; left && !exchange->has_ended;) {
        size_t size = left < sizeof block ? (size_t)left : sizeof block, got;
        if (!http_read(exchange->http, block, size, &got, err))
            return fail_transfer(exchange, setback, err);
        exchange->has_ended = got < size;
        left -= got;
    }
    return true;
}

static bool attempt(Exchange *exchange, Setback *setback, Error *err)
{
    HttpReply *reply = &exchange->reply;
    *reply = (HttpReply){0};
    *setback = (Setback){0};
    exchange->reply_offset = exchange->request.offset;
    if (!reply_await(exchange, reply, setback, err))
        return false;
    exchange->has_ended = reply->status == 416 && exchange->request.offset;
    if (reply->status == 200)
        return start_skip(exchange, setback, err);
    return reply->status / 100 == 2 || exchange->has_ended ||
           fail_status(exchange, reply, setback, err);
}

/* After a failure, which is in `err`: waits and is true when another try is due. */
static bool setback_weather(Exchange *exchange, Setback setback, Error *err)
{
    if (setback.tries == 0)
        return false;
    if (setback.pause_seconds > LONGEST_PAUSE_SECONDS) {
        error_detail(err, "it asks to be left alone for %" PRId64 " seconds",
                     setback.pause_seconds);
        return false;
    }
    int64_t pause = setback.pause_seconds ? setback.pause_seconds * 1000
                                          : (int64_t)FIRST_PAUSE_MS << exchange->tries_spent;
    exchange->tries_spent += setback.tries;
    if (exchange->tries_spent >= TRIES)
        return false;
    event_emit(exchange->events,
               setback.pause_seconds || setback.tries > 1 ? EVENT_NOTE : EVENT_STEP,
               "%s; trying again in %.1f s", err->causes[0], (double)pause / 1000);
    os_sleep(pause);
    return true;
}

static bool attempts_make(Exchange *exchange, Error *err)
{
    for (Setback setback; !attempt(exchange, &setback, err);)
        if (!setback_weather(exchange, setback, err))
            return false;
    return true;
}

bool exchange_start(Arena *arena, Exchange *exchange, Error *err)
{
    const char *patience = os_variable(arena, "QPKG_HTTP_TIMEOUT");
    int64_t *seconds = &exchange->request.patience_seconds;
    exchange->arena = arena;
    exchange->tries_spent = 0;
    *seconds = USUAL_PATIENCE_SECONDS;
    if (patience && !(text_to_number(patience, seconds) && *seconds >= 1 && *seconds <= 3600))
        return fail_as(err, ERROR_USAGE, "QPKG_HTTP_TIMEOUT takes 1 to 3600 seconds, not `%s`",
                       patience);
    return attempts_make(exchange, err);
}

bool exchange_read(Exchange *exchange, void *buffer, size_t size, size_t *got, Error *err)
{
    uint64_t *offset = &exchange->request.offset;
    for (*got = 0; *got < size && !exchange->has_ended;) {
        size_t count;
        bool ok = http_read(exchange->http, (char *)buffer + *got, size - *got, &count, err);
        *got += count;
        *offset += count;
        bool has_headway = *offset - exchange->reply_offset >= HEADWAY;
        if (ok && (*got == size || *offset >= exchange->size || !has_headway))
            return true;
        if (!ok) {
            Setback setback;
            fail_transfer(exchange, &setback, err);
            exchange->tries_spent = has_headway ? 0 : exchange->tries_spent;
            if (!setback_weather(exchange, setback, err))
                return false;
        }
        if (!attempts_make(exchange, err))
            return false;
    }
    return true;
}
