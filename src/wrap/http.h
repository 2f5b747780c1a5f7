/* HTTP(S) downloads that the caller pulls, so that it can check and unpack as they arrive. */
#pragma once

#include "base/error.h"

/* Keeps connections open between requests. It serves one download at a time. */
typedef struct Http Http;

bool http_open(Arena *arena, Http **http, Error *err);
void http_close(Http *http);

bool http_start(Http *http, const char *url, Error *err);
/* Gives fewer than `size` bytes only at the end. Fails with ERROR_NOT_SERVED when the server says
 * that it has no such file, and otherwise with ERROR_UNREACHABLE. */
bool http_read(Http *http, void *buffer, size_t size, size_t *got, Error *err);
void http_stop(Http *http);
