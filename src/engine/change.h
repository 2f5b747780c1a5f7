/* The operations that change an environment. Each edits the wishes, solves, and applies the
 * difference; a dry run stops at the plan. */
#pragma once

#include "engine/context.h"
#include "model/plan.h"

typedef struct {
    TextList operands;
    Backend backend;
    const char *signer;    /* for operands that are files */
    const char *lock_path; /* for a sync */
    bool is_dry_run;
} Request;

typedef struct {
    Plan plan;
    Builds restored;     /* unchanged, but unpacked again */
    bool has_new_loader; /* running interpreters have not seen it */
} Report;

bool op_install(Context *context, const Request *request, Report *report, Error *err);
bool op_remove(Context *context, const Request *request, Report *report, Error *err);
bool op_upgrade(Context *context, const Request *request, Report *report, Error *err);
bool op_rollback(Context *context, const Request *request, Report *report, Error *err);
/* Makes the environment hold exactly the builds of the first locked profile that fits. */
bool op_sync(Context *context, const Request *request, Report *report, Error *err);
/* Unpacks damaged packages again and mends the loader. The wishes and the builds stay. */
bool op_repair(Context *context, const Request *request, Report *report, Error *err);
