/* The file that a reply's body holds, decoded where the server has compressed it.
 *
 * qpkg asks servers not to compress. Some do all the same, and then the ranges that they serve are
 * of the compressed bytes. So this keeps a position in each, which outlasts a broken reply. */
#pragma once

#include "wrap/gzip.h"
#include "wrap/http.h"

/* Start with `ReplyBody body = {.arena = arena, .http = http}`. */
typedef struct {
    Arena *arena;
    Http *http;
    bool keeps_encoding; /* gives the bytes as they were sent, whatever the reply calls them */

    HttpHeaders headers; /* of the reply that it started with */
    bool is_compressed;
    uint64_t received; /* the position in what the server sends */
    uint64_t position; /* in the file */
    HttpFault fault;   /* after a failure */

    GzipDecoder *decoder;
    char *block;
    Bytes input; /* received, and not yet decoded */
} ReplyBody;

/* For a reply with a whole body. Fails with ERROR_UNREACHABLE for an encoding that qpkg lacks. */
bool reply_body_start(ReplyBody *body, const HttpReply *reply, Error *err);
/* Whether a reply with the range from `received` on is the rest of this body. */
bool reply_body_continues(const ReplyBody *body, const HttpReply *reply);
/* Gives fewer than `size` bytes only at the end, or with a failure. */
bool reply_body_read(ReplyBody *body, void *buffer, size_t size, size_t *got, Error *err);
