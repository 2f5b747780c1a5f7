#ifndef QK_FORMATS_VERSIONED_H
#define QK_FORMATS_VERSIONED_H

#include "qk.h"

#include <string.h>

/* Reads a struct that starts with its size, from a caller of any version, into a zeroed one. */
static inline qk_status versioned_read(const void *given, size_t least_size, void *known,
                                       size_t known_size)
{
    if (!given)
        return QK_INVALID_ARGUMENT;
    uint32_t size;
    memcpy(&size, given, sizeof size);
    if (size < least_size)
        return QK_INVALID_ARGUMENT;
    for (size_t i = known_size; i < size; i++) {
        if (((const unsigned char *)given)[i] != 0)
            return QK_UNSUPPORTED;
    }
    memcpy(known, given, size < known_size ? size : known_size);
    return QK_OK;
}

#endif
