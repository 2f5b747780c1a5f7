/* `qpkg info`: all that is known of one package. */
#pragma once

#include "engine/context.h"

typedef struct {
    Index index; /* its builds newest first; for one that came as a file, only that one */
    const Build *installed; /* or NULL */
    bool *fits;             /* for each build of the index, whether it fits the host */
} PackageInfo;

bool op_info(Context *context, const char *name, PackageInfo *info, Error *err);
