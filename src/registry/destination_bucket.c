#include "registry/destination.h"

#include "base/url.h"
#include "registry/s3.h"

#include <string.h>

#define OBJECT_SIZE_LIMIT ((uint64_t)5 << 30)

enum { PAGE_LIMIT = 2000, PAGE_SIZE_LIMIT = 4 * MIB };

/* An exchange with the destination's bucket, over the fetcher's connection. */
static bool exchange_prepare(Arena *arena, Fetcher *fetcher, Bucket *bucket, Exchange *exchange,
                             Error *err)
{
    if (!fetcher->http && !http_open(fetcher->arena, &fetcher->http, err))
        return false;
    *exchange = (Exchange){.http = fetcher->http, .events = fetcher->events};
    return bucket_address(arena, fetcher->location, bucket, exchange, err);
}

static void page_read(Destination *destination, Arena *scratch, const char *page,
                      const char *prefix)
{
    for (const char *key; (key = markup_take(scratch, &page, "Key"));) {
        const char *size_text = markup_take(scratch, &page, "Size");
        int64_t size;
        if (text_starts_with(key, prefix) && size_text && text_to_number(size_text, &size))
            LIST_PUSH(
                destination->arena, &destination->holdings,
                (Holding){text_copy(destination->arena, key + strlen(prefix)), (uint64_t)size});
    }
}

/* `*token` leads from page to page, and is NULL at both ends. */
static bool page_list(Destination *destination, Arena *scratch, Fetcher *fetcher,
                      const char **token, Error *err)
{
    Bucket bucket;
    Exchange exchange;
    if (!exchange_prepare(scratch, fetcher, &bucket, &exchange, err))
        return false;
    /* In order and escaped, since libcurl before 8.3 signs a query as it stands. */
    const char *start =
        *token ? text_format(scratch, "continuation-token=%s&", url_escape(scratch, *token, ""))
               : "";
    exchange.request.url = text_format(scratch, "%s/?%slist-type=2&prefix=%s", bucket.url, start,
                                       url_escape(scratch, bucket.prefix, ""));
    char *page = arena_alloc(scratch, PAGE_SIZE_LIMIT + 1, 1);
    size_t size;
    if (!exchange_start(scratch, &exchange, err) ||
        !exchange_read(&exchange, page, PAGE_SIZE_LIMIT, &size, err))
        return fail_with_hint(err, "the bucket must exist, in AWS_REGION");
    if (!strstr(page, "</ListBucketResult>"))
        return fail_as(err, ERROR_UNREACHABLE,
                       "%s answered with something else than a bucket's list",
                       url_shown(scratch, exchange.url));
    page_read(destination, scratch, page, bucket.prefix);
    *token = markup_take(destination->arena, &(const char *){page}, "NextContinuationToken");
    *token = *token && **token ? *token : NULL;
    return true;
}

static bool list(Destination *destination, Error *err)
{
    Fetcher fetcher = {.arena = destination->arena,
                       .location = destination->location,
                       .events = destination->events};
    const char *token = NULL;
    bool ok = true;
    for (int pages = 0; ok && (token || pages == 0); pages++) {
        Arena scratch = {0};
        ok = (pages < PAGE_LIMIT || fail(err, "its list has more than %d pages", PAGE_LIMIT)) &&
             page_list(destination, &scratch, &fetcher, &token, err);
        arena_release(&scratch);
    }
    fetcher_close(&fetcher);
    return ok;
}

/* As registry/nginx.conf has them. */
static void headers_add(Arena *arena, const char *path, TextList *headers)
{
    bool is_immutable = strchr(path, '/') && !text_equal(path, TIMESTAMP_PATH);
    LIST_PUSH(arena, headers,
              is_immutable ? "Cache-Control: public, max-age=31536000, immutable"
                           : "Cache-Control: no-cache");
    LIST_PUSH(arena, headers,
              text_ends_with(path, ".json") ? "Content-Type: application/json"
              : !is_immutable && text_ends_with(path, ".html")
                  ? "Content-Type: text/html; charset=utf-8"
                  : "Content-Type: application/octet-stream");
}

/* Puts `body` there, or with none deletes what is there. */
static bool object_change(Fetcher *fetcher, const char *path, OsFile *body, Error *err)
{
    Arena scratch = {0};
    Bucket bucket;
    Exchange exchange;
    bool ok = exchange_prepare(&scratch, fetcher, &bucket, &exchange, err);
    if (ok) {
        exchange.request.url = bucket_object_url(&scratch, &bucket, path);
        exchange.request.method = body ? "PUT" : "DELETE";
        exchange.request.body = body;
        if (body)
            headers_add(&scratch, path, &exchange.request.headers);
        ok = exchange_start(&scratch, &exchange, err);
    }
    arena_release(&scratch);
    return ok;
}

static bool take(const Destination *destination, Fetcher *fetcher, const char *path, Error *err)
{
    Arena scratch = {0};
    const char *draft = destination_draft(&scratch, destination, path);
    OsFile file;
    bool ok = (os_look(draft).size <= OBJECT_SIZE_LIMIT ||
               fail(err, "it is larger than the 5 GiB that S3 takes in one piece")) &&
              os_open(draft, &file, err);
    if (ok) {
        ok = object_change(fetcher, path, &file, err);
        os_close(&file);
    }
    if (ok)
        os_discard(draft);
    arena_release(&scratch);
    return ok;
}

static bool finish(Destination *destination, TextList taken, TextList dropped, Error *err)
{
    (void)taken;
    Fetcher fetcher = {.arena = destination->arena,
                       .location = destination->location,
                       .events = destination->events};
    bool ok = true;
    FOR_EACH (Text, path, dropped)
        ok = ok && object_change(&fetcher, *path, NULL, err);
    fetcher_close(&fetcher);
    return ok;
}

const DestinationKind bucket_destination = {list, take, NULL, finish};
