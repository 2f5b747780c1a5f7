/* MD5, which S3 servers check an upload against, and which none of qpkg's libraries offers.
 * It finds accidents. No trust rests on it. */
#pragma once

#include "os/os.h"

typedef struct {
    uint8_t bytes[16];
} Md5;

Md5 md5_of(Bytes bytes);
/* Of `size` bytes from `start` on, which it reads piece by piece. */
bool md5_of_file(OsFile *file, uint64_t start, uint64_t size, Md5 *md5, Error *err);
