/* An HTTP request and its reply, with redirects, resuming, and the retries of net/retry.h.
 *
 * Credentials go to the server of the first URL alone, and HTTPS is never left for HTTP. */
#pragma once

#include "wrap/http.h"

#define UNKNOWN_SIZE ((uint64_t)0)

typedef struct {
    Http *http;
    HttpRequest request; /* its offset follows what has been read */
    /* A reply that ends before this many bytes is resumed, for as long as that helps. */
    uint64_t size;
    const char *credentials_hint; /* for a reply of 401 or 403 */
    const Events *events;

    /* Set by the functions below: */
    Arena *arena;
    const char *url; /* of the server that answered */
    HttpReply reply; /* the last one */
    uint64_t reply_offset;
    int tries_spent;
    bool has_ended;
} HttpTransfer;

/* Fails with ERROR_NOT_SERVED when the server says that it has no such file, and otherwise with
 * ERROR_UNREACHABLE. */
bool http_transfer_start(Arena *arena, HttpTransfer *transfer, Error *err);
/* Gives fewer than `size` bytes only at the end. */
bool http_transfer_read(HttpTransfer *transfer, void *buffer, size_t size, size_t *got, Error *err);
