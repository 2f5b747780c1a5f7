/* `qpkg why`: the build that an install would take, and a reason against each other one. */
#pragma once

#include "engine/context.h"
#include "solve/solve.h"

typedef struct {
    const char *spec;
    Backend backend;
    TextList index_files; /* asked in place of the registries */
} WhyOptions;

typedef struct {
    const Build *chosen; /* NULL when nothing fits */
    Rejections rejected; /* each with its reason */
} WhyReport;

/* When nothing fits it fails with ERROR_NO_BUILD, and `*report` still holds the rejections. */
bool op_why(Context *context, const WhyOptions *options, WhyReport *report, Error *err);
