#ifndef QK_CPU_OPTIONS_H
#define QK_CPU_OPTIONS_H

#include "formats/versioned.h"

#include <stddef.h>

/* `given` may be null, and `options` starts as zeros. */
static inline qk_status options_read(const qk_options *given, qk_options *options)
{
    qk_status status =
        given ? versioned_read(given, offsetof(qk_options, threads), options, sizeof *options)
              : QK_OK;
    if (status == QK_OK && (options->flags & ~(uint32_t)(QK_OPTION_HUGE_PAGES | QK_OPTION_OPENMP)))
        return QK_UNSUPPORTED;
    return status;
}

#endif
