/* An HTTP request and its reply, with proxies, redirects, decoding, resuming, and the retries of
 * net/retry.h.
 *
 * Credentials go to the server of the first URL alone, and HTTPS is never left for HTTP. */
#pragma once

#include "net/proxy.h"
#include "net/reply_body.h"

#define UNKNOWN_SIZE ((uint64_t)0)

typedef struct HttpTransfer HttpTransfer;

/* For a service whose refusals say more than their status. `examine` gets the start of the body,
 * and the error that it may improve. It is true if it has changed the request for another try. */
typedef struct {
    bool (*examine)(void *state, HttpTransfer *transfer, const char *text, Error *err);
    void *state;
} RefusalReader;

struct HttpTransfer {
    Http *http;
    ProxyCache *proxies;
    /* Its offset follows what has been read. Its timeout is raised to the user's. */
    HttpRequest request;
    /* A reply that ends before this many bytes is resumed, for as long as that helps. */
    uint64_t size;
    bool keeps_encoding;          /* see net/reply_body.h */
    const char *credentials_hint; /* for a reply of 401 or 403 */
    RefusalReader refusals;       /* may be zeroed */
    const Events *events;

    /* Set by the functions below: */
    Arena *arena;
    const char *url; /* of the server that answered */
    HttpReply reply; /* the last one */
    ReplyBody body;
    uint64_t furthest; /* the highest position in the file before the last request */
    int tries_spent;
    bool has_body, has_ended;
};

/* Fails with ERROR_NOT_SERVED when the server says that it has no such file, and otherwise with
 * ERROR_UNREACHABLE. */
bool http_transfer_start(Arena *arena, HttpTransfer *transfer, Error *err);
/* Gives fewer than `size` bytes only at the end. */
bool http_transfer_read(HttpTransfer *transfer, void *buffer, size_t size, size_t *got, Error *err);
