/* The operations that change an environment. Each edits the wishes, solves, and applies the
 * difference; a dry run stops at the plan. */
#pragma once

#include "engine/apply.h"

bool op_install(Context *context, const ChangeRequest *request, ChangeReport *report, Error *err);
bool op_remove(Context *context, const ChangeRequest *request, ChangeReport *report, Error *err);
bool op_upgrade(Context *context, const ChangeRequest *request, ChangeReport *report, Error *err);
bool op_rollback(Context *context, const ChangeRequest *request, ChangeReport *report, Error *err);
/* Makes the environment hold exactly the builds of the first locked profile that fits. */
bool op_sync(Context *context, const ChangeRequest *request, ChangeReport *report, Error *err);
/* Unpacks damaged packages again and mends the loader. The wishes and the builds stay. */
bool op_repair(Context *context, const ChangeRequest *request, ChangeReport *report, Error *err);
