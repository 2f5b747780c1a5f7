/* The few headers of a reply that qpkg reads. */
#pragma once

#include "base/text.h"

/* Each is empty when the reply lacks it, and is cut off where it does not fit. */
typedef struct {
    char etag[128];
    char encoding[64];      /* Content-Encoding */
    char bucket_region[64]; /* x-amz-bucket-region */
} HttpHeaders;

/* Takes each line as it arrives. A status line starts afresh, since a proxy's replies come first.
 */
void http_headers_take(HttpHeaders *headers, Bytes line);
/* The trimmed value, if the line is the header `name`, which is in lower case. Else NULL. */
const char *http_header_value(Arena *arena, Bytes line, const char *name);
