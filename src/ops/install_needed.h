/* `qpkg install` with no SPEC: the kernels of all that would otherwise compile. */
#pragma once

#include "engine/apply.h"
#include "engine/needs.h"

typedef struct {
    Needs needs;
    TextList unknown; /* top-level packages that call torch's JIT, and that no package is for */
} NeedsReport;

/* A need that cannot be met is no failure, and does not hold the others back. */
bool op_install_needed(Context *context, const ChangeRequest *request, ChangeReport *report,
                       NeedsReport *found, Error *err);
