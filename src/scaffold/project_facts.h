/* What a project's files say about it, read without running any of them. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *name, *version, *summary, *license; /* each may be NULL */
    bool uses_torch, uses_cuda;
    bool builds_without_cuda;
    TextList switches; /* variables that tell its build what to compile */
} ProjectFacts;

bool project_is_in(Arena *arena, const char *folder);
bool project_facts_read(Arena *arena, const char *folder, ProjectFacts *facts, Error *err);
