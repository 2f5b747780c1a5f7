/* `qpkg why`: the build that an install would take, and a reason against each other one. */
#pragma once

#include "engine/context.h"
#include "solve/solve.h"

typedef struct {
    const char *spec;
    Backend backend;
    TextList index_files; /* asked in place of the registries */
} WhyOptions;

/* When nothing fits it fails with ERROR_NO_BUILD, and `*decision` still holds the rejections. */
bool op_why(Context *context, const WhyOptions *options, Decision *decision, Error *err);
