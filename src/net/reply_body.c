#include "net/reply_body.h"

enum { BLOCK_SIZE = 64 * KIB };

#define SERVER_HINT "have the server or proxy send its files as they are, uncompressed"

/* In lower case, and without the words that servers put there for bytes that are not encoded. */
static const char *encoding_of(Arena *arena, const HttpHeaders *headers)
{
    TextList words = text_split(arena, text_lower(arena, headers->encoding), ','), kept = {0};
    FOR_EACH (Text, word, words)
        if (!text_matches_any(arena, *word, "identity none binary utf-8 utf8 aws-chunked"))
            LIST_PUSH(arena, &kept, *word);
    return text_join(arena, kept, ", ");
}

bool reply_body_start(ReplyBody *body, const HttpReply *reply, Error *err)
{
    const char *encoding = encoding_of(body->arena, &reply->headers);
    body->headers = reply->headers;
    body->received = body->position = 0;
    body->is_compressed = *encoding && !body->keeps_encoding;
    body->fault = HTTP_PERMANENT;
    if (!body->is_compressed)
        return true;
    if (!text_matches_any(body->arena, encoding, "gzip x-gzip deflate")) {
        error_set(err, ERROR_UNREACHABLE,
                  "the reply has `Content-Encoding: %s`, and qpkg reads only gzip and deflate",
                  encoding);
        return fail_with_hint(err, SERVER_HINT);
    }
    if (!body->decoder && !gzip_decoder_new(body->arena, &body->decoder, err))
        return false;
    gzip_decoder_reset(body->decoder);
    body->block = body->block ? body->block : arena_alloc(body->arena, BLOCK_SIZE, 1);
    body->input = (Bytes){body->block, 0};
    return true;
}

/* Plain bytes are the same in every reply. Compressed ones are so only for the same ETag. */
bool reply_body_continues(const ReplyBody *body, const HttpReply *reply)
{
    const char *encoding = encoding_of(body->arena, &reply->headers);
    return text_equal(encoding, encoding_of(body->arena, &body->headers)) &&
           (!*encoding || text_equal(reply->headers.etag, body->headers.etag));
}

static bool bytes_receive(ReplyBody *body, void *buffer, size_t size, size_t *got, Error *err)
{
    bool ok = http_read(body->http, buffer, size, got, err);
    body->received += *got;
    body->fault = http_fault(body->http);
    return ok;
}

static bool fail_decoding(ReplyBody *body, Error *err)
{
    body->fault = HTTP_PERMANENT;
    err->kind = ERROR_UNREACHABLE;
    error_hint(err, SERVER_HINT);
    return fail_while(err, "the reply has `Content-Encoding: %s`, and cannot be decoded",
                      body->headers.encoding);
}

/* At the end of the body, `input` stays empty. */
static bool input_refill(ReplyBody *body, Error *err)
{
    /* A caller's limit on the file's size would never end a stream that decodes to nothing. */
    if (body->received > 2 * body->position + MIB) {
        error_set(err, ERROR_OTHER, "it is far longer than what it holds");
        return fail_decoding(body, err);
    }
    body->input.data = body->block;
    if (!bytes_receive(body, body->block, BLOCK_SIZE, &body->input.size, err))
        return false;
    if (body->input.size || gzip_is_complete(body->decoder))
        return true;
    body->fault = HTTP_BROKEN;
    return fail_as(err, ERROR_UNREACHABLE, "the reply has `Content-Encoding: %s`, and ends early",
                   body->headers.encoding);
}

static bool decoded_read(ReplyBody *body, char *buffer, size_t size, size_t *got, Error *err)
{
    for (*got = 0; *got < size;) {
        size_t count;
        if (!gzip_decode(body->decoder, &body->input, buffer + *got, size - *got, &count, err))
            return fail_decoding(body, err);
        *got += count;
        body->position += count;
        if (count || body->input.size)
            continue;
        if (!input_refill(body, err))
            return false;
        if (!body->input.size)
            break;
    }
    return true;
}

bool reply_body_read(ReplyBody *body, void *buffer, size_t size, size_t *got, Error *err)
{
    if (body->is_compressed)
        return decoded_read(body, buffer, size, got, err);
    bool ok = bytes_receive(body, buffer, size, got, err);
    body->position += *got;
    return ok;
}
