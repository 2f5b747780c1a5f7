/* What an environment holds. */
#pragma once

#include "engine/context.h"
#include "model/plan.h"

bool op_list(Context *context, Generation *current, Error *err);
/* The folder that the package lies in. */
bool op_path(Context *context, const char *name, const char **path, Error *err);

/* By its name as the user typed it. Fails with ERROR_NO_BUILD when it is not installed. */
bool installed_find(const Context *context, const Generation *current, const char *name,
                    const Build **build, Error *err);
/* A fault in what the user typed is ERROR_USAGE. */
bool operand_spec(Arena *arena, const char *text, Spec *spec, Error *err);
bool operand_name(Arena *arena, const char *text, const char **name, Error *err);
