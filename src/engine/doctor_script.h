/* Runs src/loader/doctor in the environment's Python, where any JIT build is refused. */
#pragma once

#include "engine/context.h"

/* A failure to start is reported as Python's own would be. */
OsOutcome doctor_script_run(const Context *context, const char *verb, TextList modules);
/* NULL when it went well. */
const char *doctor_script_failure(Arena *arena, OsOutcome outcome);
/* The installed modules whose sources call torch's JIT, but for those of the top-level packages in
 * `skipped`. It imports none of them. */
bool doctor_script_find(const Context *context, TextList skipped, TextList *modules, Error *err);
