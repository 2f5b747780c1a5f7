/* `qpkg cache clean`: frees all that qpkg can fetch or make again. */
#pragma once

#include "engine/context.h"

typedef struct {
    bool removes_toolchains, is_dry_run;
} CleanOptions;

typedef struct {
    uint64_t size; /* that the disk gets back */
    size_t cached_packages;
    TextList stores; /* of the environments that lose packages of earlier states */
    bool has_kept_toolchains;
} CleanReport;

bool op_cache_clean(Context *context, const CleanOptions *options, CleanReport *report, Error *err);
