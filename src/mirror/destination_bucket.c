/* A mirror in an S3 bucket.
 *
 * No lock reaches from one machine to another, so metadata is written only on the condition that it
 * is still as it was listed. Of two runs at once, one replaces the timestamp and the other fails.
 */
#include "mirror/destination.h"

#include "mirror/bucket_upload.h"
#include "wrap/url.h"

#include <string.h>

enum { PAGE_LIMIT = 2000, PAGE_SIZE_LIMIT = 4 * MIB };

/* ---- Which objects need not be read back ---- */

/* A bucket gives an object another ETag whenever its contents change. The file ETAGS_NAME in the
 * bucket has a line for each object that was verified, with the ETag that it had then. */
static const char *line_of(Arena *arena, const RemoteFile *object)
{
    return text_format(arena, "%s %s", object->path, object->etag);
}

/* Sets `is_verified` of the files that have a line. A damaged line matches none. */
static void etags_apply(Destination *destination, Bytes record)
{
    Arena scratch = {0};
    TextList lines = text_split(&scratch, text_slice(&scratch, record.data, record.size), '\n');
    text_list_sort(&lines);
    FOR_EACH (RemoteFile, file, destination->files)
        file->is_verified = file->etag && text_list_has_sorted(lines, line_of(&scratch, file));
    arena_release(&scratch);
}

/* The record after these changes. False when it would be the same. */
static bool etags_print(const Destination *destination, const DestinationChanges *changes,
                        Bytes *record)
{
    Arena *arena = destination->arena;
    Buffer text = {.arena = arena};
    bool has_changed = changes->verified.count;
    FOR_EACH (const RemoteFile, file, destination->files) {
        bool is_gone = text_list_has_sorted(changes->removed, file->path) ||
                       text_list_has_sorted(changes->written, file->path);
        has_changed = has_changed || (file->is_verified && is_gone);
        if (file->is_verified && !is_gone)
            buffer_format(&text, "%s\n", line_of(arena, file));
    }
    FOR_EACH (const RemoteFile, object, changes->verified)
        buffer_format(&text, "%s\n", line_of(arena, object));
    *record = buffer_bytes(&text);
    return has_changed;
}

/* ---- Listing ---- */

/* Servers differ in the order of what follows an object's key. */
static void page_read(Destination *destination, Arena *scratch, const char *page,
                      const char *prefix)
{
    Arena *arena = destination->arena;
    for (const char *key; (key = markup_take(scratch, &page, "Key"));) {
        const char *size_text = markup_take(scratch, &(const char *){page}, "Size");
        const char *etag = markup_take(scratch, &(const char *){page}, "ETag");
        int64_t size;
        if (text_starts_with(key, prefix) && size_text && text_to_number(size_text, &size))
            LIST_PUSH(arena, &destination->files,
                      (RemoteFile){text_copy(arena, key + strlen(prefix)), (uint64_t)size,
                                   .etag = s3_etag_parse(arena, etag)});
    }
}

/* `*token` leads from page to page, and is NULL at both ends. */
static bool page_list(Destination *destination, const char **token, Error *err)
{
    Arena *scratch = &destination->fetcher.scratch;
    HttpTransfer *transfer = &destination->fetcher.transfer;
    const S3Bucket *bucket = &destination->fetcher.bucket;
    if (!fetch_prepare(&destination->fetcher, "", err))
        return false;
    /* In order and escaped, since libcurl before 8.3 signs a query as it stands. */
    const char *start =
        *token ? text_format(scratch, "continuation-token=%s&", url_escape(scratch, *token, ""))
               : "";
    transfer->request.url = text_format(scratch, "%s/?%slist-type=2&prefix=%s", bucket->url, start,
                                        url_escape(scratch, bucket->prefix, ""));
    char *page = arena_alloc(scratch, PAGE_SIZE_LIMIT + 1, 1);
    size_t size;
    if (!http_transfer_start(scratch, transfer, err) ||
        !http_transfer_read(transfer, page, PAGE_SIZE_LIMIT, &size, err))
        return fail_with_hint(err, "the bucket must exist already");
    if (!strstr(page, "</ListBucketResult>"))
        return fail_as(err, ERROR_UNREACHABLE,
                       "%s answered with something else than a bucket's list",
                       url_shown(scratch, transfer->url));
    page_read(destination, scratch, page, bucket->prefix);
    *token = markup_take(destination->arena, &(const char *){page}, "NextContinuationToken");
    *token = *token && **token ? *token : NULL;
    return true;
}

static bool list(Destination *destination, Error *err)
{
    const char *token = NULL;
    for (int pages = 0; token || pages == 0; pages++) {
        if (pages == PAGE_LIMIT)
            return fail(err, "its list has more than %d pages", PAGE_LIMIT);
        if (!page_list(destination, &token, err))
            return false;
    }
    Bytes etags;
    LIST_SORT_BY(&destination->files, RemoteFile, path);
    if (!destination_read(destination->arena, destination, ETAGS_NAME, &etags, err))
        return false;
    etags_apply(destination, etags);
    return true;
}

/* ---- Writing ---- */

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

static bool condition_add(Arena *arena, const RemoteFile *listed, TextList *headers, Error *err)
{
    if (listed && !listed->etag)
        return fail(err, "the bucket gave `%s` no ETag, so it cannot be replaced safely",
                    listed->path);
    LIST_PUSH(arena, headers,
              listed ? text_format(arena, "If-Match: \"%s\"", listed->etag) : "If-None-Match: *");
    return true;
}

static bool fail_upload(int status, Error *err)
{
    if (status == 501)
        error_hint(err, "qpkg needs a server that has S3's conditional writes; or mirror to a "
                        "folder, and upload that");
    if (status != 412 && status != 409)
        return false;
    error_set(err, ERROR_OTHER, "another run has written to the bucket meanwhile");
    return fail_with_hint(
        err, "what that run published is kept; if this run had a change of its own, make it again "
             "on a new copy of the bucket, and otherwise run this again");
}

static bool object_put(Arena *arena, const Destination *destination, Fetcher *fetcher,
                       RemoteFile *object, OsFile *file, Error *err)
{
    BucketUpload upload = {.fetcher = fetcher, .path = object->path, .file = file};
    headers_add(arena, object->path, &upload.headers);
    if (text_starts_with(object->path, "metadata/") &&
        !condition_add(arena, destination_find(destination, object->path), &upload.conditions, err))
        return false;
    /* The listing has found the bucket's region, so no upload need go astray. */
    if (fetcher != &destination->fetcher && !fetcher->bucket_move.name[0])
        fetcher->bucket_move = destination->fetcher.bucket_move;
    if (!bucket_upload(arena, &upload, err))
        return fail_upload(upload.status, err);
    object->etag = s3_etag_parse(fetcher->arena, upload.etag);
    return true;
}

static bool object_delete(Fetcher *fetcher, const char *path, Error *err)
{
    if (!fetch_prepare(fetcher, path, err))
        return false;
    fetcher->transfer.request.method = "DELETE";
    return http_transfer_start(&fetcher->scratch, &fetcher->transfer, err);
}

static bool put(const Destination *destination, Fetcher *fetcher, RemoteFile *object, Error *err)
{
    Arena scratch = {0};
    const char *draft = destination_draft(&scratch, destination, object->path);
    OsFile file;
    bool ok = os_open(draft, &file, err);
    if (ok) {
        ok = object_put(&scratch, destination, fetcher, object, &file, err);
        os_close(&file);
    }
    if (ok)
        os_discard(draft);
    arena_release(&scratch);
    return ok;
}

static bool bytes_put(Destination *destination, RemoteFile *object, Bytes contents, Error *err)
{
    const char *draft = destination_draft(destination->arena, destination, object->path);
    return os_remove(draft, err) && os_create_file(draft, contents, OS_SHARED, err) &&
           put(destination, &destination->fetcher, object, err);
}

/* One more line end gives the timestamp another ETag, and leaves its signatures valid. */
static bool claim(Destination *destination, Error *err)
{
    Buffer longer = {.arena = destination->arena};
    RemoteFile timestamp = {.path = TIMESTAMP_PATH};
    Bytes bytes;
    if (!destination_read(destination->arena, destination, TIMESTAMP_PATH, &bytes, err))
        return false;
    buffer_add(&longer, bytes.data, bytes.size);
    buffer_add_text(&longer, "\n");
    timestamp.size = longer.size;
    if (!bytes_put(destination, &timestamp, buffer_bytes(&longer), err))
        return false;
    RemoteFile *listed = destination_find(destination, TIMESTAMP_PATH);
    if (listed)
        *listed = timestamp;
    else
        LIST_PUSH(destination->arena, &destination->files, timestamp);
    LIST_SORT_BY(&destination->files, RemoteFile, path);
    return true;
}

static bool finish(Destination *destination, const DestinationChanges *changes, Error *err)
{
    Bytes record;
    for (size_t i = changes->removed.count; i--;)
        if (!object_delete(&destination->fetcher, changes->removed.items[i], err))
            return false;
    return !etags_print(destination, changes, &record) ||
           bytes_put(destination, &(RemoteFile){.path = ETAGS_NAME}, record, err);
}

const DestinationKind bucket_destination = {list, claim, put, NULL, finish};
