/* MD5, which S3 servers check an upload against, and which none of qpkg's libraries offers.
 * It finds accidents. No trust rests on it. */
#pragma once

#include "base/text.h"

typedef struct {
    uint8_t bytes[16];
} Md5;

Md5 md5_of(Bytes bytes);
