#include "mirror/bucket_upload.h"

#include "net/md5.h"
#include "net/retry.h"
#include "wrap/crypto.h"

#include <string.h>

enum {
    /* S3's limits: */
    LEAST_PART_MIB = 5,
    LARGEST_REQUEST_MIB = 5120,
    MOST_PARTS = 10000,

    USUAL_PART_MIB = 128,
    ANSWER_SIZE = 64 * KIB,
    /* S3 can take minutes to join the parts, and sends next to nothing meanwhile. */
    JOINING_SECONDS = 600,
};

/* ---- Requests ---- */

typedef struct {
    const char *method;
    /* In order, escaped, and with `=` after each name: libcurl before 8.3 signs it as it stands. */
    const char *query;
    TextList headers;
    HttpBody body;
    int64_t timeout_seconds;
} ObjectRequest;

static bool checksum_add(Arena *arena, HttpBody body, TextList *headers, Error *err)
{
    Md5 md5;
    if (body.text)
        md5 = md5_of((Bytes){body.text, (size_t)body.size});
    else if (!md5_of_file(body.file, body.start, body.size, &md5, err))
        return false;
    LIST_PUSH(arena, headers,
              text_format(arena, "Content-MD5: %s", base64_encode(arena, md5.bytes, sizeof md5)));
    return true;
}

static bool request_send(BucketUpload *upload, const ObjectRequest *wanted, Error *err)
{
    Arena *scratch = &upload->fetcher->scratch;
    HttpTransfer *transfer = &upload->fetcher->transfer;
    HttpRequest *request = &transfer->request;
    if (!fetch_prepare(upload->fetcher, upload->path, err) ||
        (wanted->body.size && !checksum_add(scratch, wanted->body, &request->headers, err)))
        return false;
    if (wanted->query)
        request->url = text_format(scratch, "%s?%s", request->url, wanted->query);
    request->method = wanted->method;
    request->body = wanted->body;
    request->timeout_seconds = wanted->timeout_seconds;
    text_list_add_all(scratch, &request->headers, wanted->headers);
    if (http_transfer_start(scratch, transfer, err))
        return true;
    upload->status = transfer->reply.status;
    return false;
}

/* The reply to a POST cannot be resumed, so this reads its body directly. */
static bool request_ask(Arena *arena, BucketUpload *upload, const ObjectRequest *request,
                        const char **answer, Error *err)
{
    char *text = arena_alloc(arena, ANSWER_SIZE + 1, 1);
    size_t size;
    *answer = text;
    return request_send(upload, request, err) &&
           reply_body_read(&upload->fetcher->transfer.body, text, ANSWER_SIZE, &size, err);
}

static bool whole_send(Arena *arena, BucketUpload *upload, uint64_t size, Error *err)
{
    ObjectRequest request = {"PUT", .body = {upload->file, .size = size}};
    text_list_add_all(arena, &request.headers, upload->headers);
    text_list_add_all(arena, &request.headers, upload->conditions);
    if (!request_send(upload, &request, err))
        return false;
    upload->etag = text_copy(arena, upload->fetcher->transfer.reply.headers.etag);
    return true;
}

/* ---- In parts ---- */

typedef struct {
    Arena *arena;
    BucketUpload *upload;
    uint64_t size, part_size;
    const char *id_query; /* `uploadId=...` */
    Buffer list;          /* of the parts so far, in XML */
} Multipart;

static bool multipart_begin(Multipart *multipart, Error *err)
{
    Arena *arena = multipart->arena;
    ObjectRequest request = {"POST", "uploads=", multipart->upload->headers, .body = {.text = ""}};
    const char *answer;
    if (!request_ask(arena, multipart->upload, &request, &answer, err))
        return false;
    const char *id = markup_take(arena, &answer, "UploadId");
    if (!id || !*id)
        return fail_as(err, ERROR_UNREACHABLE, "the bucket gave the upload no id");
    multipart->id_query = text_format(arena, "uploadId=%s", url_escape(arena, id, ""));
    return true;
}

static bool part_send(Multipart *multipart, unsigned number, Error *err)
{
    Arena *arena = multipart->arena;
    BucketUpload *upload = multipart->upload;
    uint64_t start = (number - 1) * multipart->part_size, left = multipart->size - start;
    ObjectRequest request = {
        "PUT", text_format(arena, "partNumber=%u&%s", number, multipart->id_query),
        .body = {upload->file, .start = start,
                 .size = left < multipart->part_size ? left : multipart->part_size}};
    if (!request_send(upload, &request, err))
        return false;
    const char *etag = s3_etag_parse(arena, upload->fetcher->transfer.reply.headers.etag);
    if (!etag)
        return fail_as(err, ERROR_UNREACHABLE, "the bucket gave it no ETag");
    buffer_format(&multipart->list, "<Part><PartNumber>%u</PartNumber><ETag>\"%s\"</ETag></Part>",
                  number, etag);
    return true;
}

/* S3 sends its status before it joins the parts, so a reply of 200 may hold an error. */
static bool joining_check(Multipart *multipart, const char *answer, Retry *retry, Error *err)
{
    Arena *arena = multipart->arena;
    *retry = (Retry){0};
    if (strstr(answer, "</CompleteMultipartUploadResult>")) {
        multipart->upload->etag = markup_take(arena, &answer, "ETag");
        return true;
    }
    const char *code = markup_take(arena, &answer, "Code");
    code = code ? code : "it gave no reason";
    if (text_matches_any(arena, code, "PreconditionFailed ConditionalRequestConflict"))
        multipart->upload->status = 412;
    retry->cost = text_matches_any(arena, code, "InternalError SlowDown ServiceUnavailable");
    return fail_as(err, ERROR_UNREACHABLE, "the bucket could not join the parts (%.60s)", code);
}

static bool parts_join(Multipart *multipart, Error *err)
{
    Arena *arena = multipart->arena;
    BucketUpload *upload = multipart->upload;
    const char *text =
        text_format(arena,
                    "<CompleteMultipartUpload xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\">%s"
                    "</CompleteMultipartUpload>",
                    buffer_text(&multipart->list));
    ObjectRequest request = {"POST",
                             multipart->id_query,
                             TEXT_LIST("Content-Type: text/xml"),
                             {.text = text, .size = strlen(text)},
                             JOINING_SECONDS};
    text_list_add_all(arena, &request.headers, upload->conditions);
    const char *answer;
    Retry retry;
    for (int tries_spent = 0; request_ask(arena, upload, &request, &answer, err);) {
        if (joining_check(multipart, answer, &retry, err))
            return true;
        if (!retry_wait(retry, &tries_spent, upload->fetcher->events, err))
            break;
    }
    return false;
}

static bool parts_send(Multipart *multipart, Error *err)
{
    unsigned count = (unsigned)((multipart->size - 1) / multipart->part_size + 1);
    for (unsigned number = 1; number <= count; number++)
        if (!part_send(multipart, number, err))
            return fail_while(err, "could not upload part %u of %u", number, count);
    return parts_join(multipart, err);
}

static bool multipart_send(Multipart *multipart, Error *err)
{
    if (!multipart_begin(multipart, err))
        return false;
    if (parts_send(multipart, err))
        return true;
    Error abort_err;
    int status = multipart->upload->status;
    if (!request_send(multipart->upload, &(ObjectRequest){"DELETE", .query = multipart->id_query},
                      &abort_err))
        error_detail(err, "its parts may stay in the bucket until a lifecycle rule drops them: %s",
                     abort_err.causes[0]);
    multipart->upload->status = status;
    return false;
}

bool bucket_upload(Arena *arena, BucketUpload *upload, Error *err)
{
    const char *chosen = os_variable(arena, "QPKG_S3_PART_MIB");
    int64_t part_mib = USUAL_PART_MIB;
    uint64_t size;
    if (chosen && !(text_to_number(chosen, &part_mib) && part_mib >= LEAST_PART_MIB &&
                    part_mib <= LARGEST_REQUEST_MIB))
        return fail_as(err, ERROR_USAGE, "QPKG_S3_PART_MIB takes %d to %d, not `%s`",
                       LEAST_PART_MIB, LARGEST_REQUEST_MIB, chosen);
    if (!os_size(upload->file, &size, err))
        return false;
    if (size <= (uint64_t)(chosen ? part_mib : LARGEST_REQUEST_MIB) * MIB)
        return whole_send(arena, upload, size, err);
    uint64_t part_size = (uint64_t)part_mib * MIB, least = size / MOST_PARTS + 1;
    Multipart multipart = {arena, upload, size, part_size > least ? part_size : least,
                           .list = {.arena = arena}};
    return multipart_send(&multipart, err);
}
