/* `qpkg mirror`: copies a registry, whole or narrowed, to a folder, a `.tar` or a bucket. */
#pragma once

#include "engine/registry_setup.h"
#include "ops/mirror/selection.h"

typedef struct {
    RegistrySetup from; /* its one location may be a registry's name */
    const char *to;
    MirrorFilter filter;
    const char *expected_timestamp; /* the path of a file, or NULL */
    bool prunes, is_dry_run;
} MirrorOptions;

typedef struct {
    MirrorReport report;
    const char *name; /* of the origin, if it has one */
    const char *location, *fingerprint;
    int64_t expires;
} MirrorResult;

bool op_mirror(Context *context, const MirrorOptions *options, MirrorResult *result, Error *err);
